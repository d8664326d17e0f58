//! A headless Chromium that can reach nothing but loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::process::{Child, Command, Stdio};

use axum::Router;
use fantoccini::elements::Element;
use fantoccini::{Client, ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::app::{App, OVERVIEW, eventually};

/// Half an hour off the whole hours, so that no mistake about zones goes unseen.
const ZONE: &str = "Australia/Darwin";

pub struct Browser {
    pub client: Client,
    pub origin: String,
    _driver: Driver,
}

struct Driver {
    process: Child,
    port: u16,
}

impl Browser {
    /// Serves the application, and opens its overview.
    pub async fn signed_in(app: &App, who: &str) -> Self {
        let driver = Driver::start();
        // Chromium's sandbox does not start as root, nor in most containers.
        let arguments = [
            "--headless",
            "--no-sandbox",
            "--disable-dev-shm-usage",
            "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            "--window-size=1280,900",
        ];
        let options = [("goog:chromeOptions".to_owned(), json!({ "args": arguments }))];
        let client = ClientBuilder::new(HttpConnector::new())
            .capabilities(options.into_iter().collect())
            .connect(&format!("http://127.0.0.1:{}", driver.port))
            .await
            .unwrap();
        let browser = Self { client, origin: serve(app.router.clone()).await, _driver: driver };
        browser.open(OVERVIEW).await;
        browser.sign_in(who).await;
        browser.open(OVERVIEW).await;
        browser
    }

    pub async fn sign_in(&self, who: &str) {
        self.run(&format!("document.cookie = 'who={who}; path=/'")).await;
    }

    pub async fn open(&self, path: &str) {
        self.client.goto(&format!("{}{path}", self.origin)).await.unwrap();
    }

    pub async fn run(&self, script: &str) -> Value {
        self.client.execute(script, Vec::new()).await.unwrap()
    }

    /// What a reader sees under a selector. One call, since the overview replaces its elements.
    pub async fn text(&self, selector: &str) -> String {
        let script = "return [...document.querySelectorAll(arguments[0])].map(it => it.innerText)";
        let texts = self.client.execute(script, vec![selector.into()]).await.unwrap();
        serde_json::from_value::<Vec<String>>(texts).unwrap().join("\n")
    }

    pub async fn click(&self, selector: &str) {
        self.find(selector).await.click().await.unwrap();
    }

    pub async fn fill(&self, selector: &str, text: &str) {
        let field = self.find(selector).await;
        field.clear().await.unwrap();
        field.send_keys(text).await.unwrap();
    }

    /// Types into whatever has the focus.
    pub async fn press(&self, keys: &str) {
        self.client.active_element().await.unwrap().send_keys(keys).await.unwrap();
    }

    /// Does something that leaves the page, and waits for the next.
    pub async fn leave(&self, action: impl Future<Output = ()>) {
        self.run("window.isOld = true").await;
        action.await;
        let arrived = "return !window.isOld && document.readyState === 'complete'";
        eventually("the next page has loaded", async || {
            self.client.execute(arrived, Vec::new()).await.ok().filter(|answer| answer == true)
        })
        .await;
    }

    /// How often this page has run into its content security policy.
    pub async fn violations(&self) -> Value {
        self.run(
            "const observer = new ReportingObserver(() => {}, { types: ['csp-violation'], buffered: true });
             observer.observe();
             return observer.takeRecords().length",
        )
        .await
    }

    async fn find(&self, selector: &str) -> Element {
        self.client.find(Locator::Css(selector)).await.expect(selector)
    }
}

/// Serves a router on loopback until the test ends, and returns its origin.
pub async fn serve(router: Router) -> String {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, router).into_future());
    origin
}

impl Driver {
    /// The driver picks a free port on loopback, and prints it.
    fn start() -> Self {
        let mut command = Command::new("chromedriver");
        command.arg("--port=0").env("TZ", ZONE).stdout(Stdio::piped());
        let mut process = command.spawn().expect("run this with scripts/chromium");
        let mut lines =
            BufReader::new(process.stdout.as_mut().unwrap()).lines().map_while(Result::ok);
        let port = |line: String| {
            line.split_once("successfully on port ")?.1.trim_end_matches('.').parse().ok()
        };
        let port = lines.find_map(port).expect("chromedriver did not start");
        Self { process, port }
    }
}

/// Asked to shut down, the driver takes its browser along. Killed, it would leave it running.
impl Drop for Driver {
    fn drop(&mut self) {
        let asked = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)).and_then(|mut stream| {
            stream.write_all(b"GET /shutdown HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n")?;
            stream.read(&mut [0; 64])
        });
        if asked.is_err() {
            let _ = self.process.kill();
        }
        let _ = self.process.wait();
    }
}
