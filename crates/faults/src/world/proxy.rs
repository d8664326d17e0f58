//! A relay on loopback in front of PostgreSQL, which loses replies or goes silent.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until};

/// How PostgreSQL ends its reply once a statement has committed.
const COMMITTED: &[u8] = b"Z\0\0\0\x05I";

/// What only a write sends: the end of a transaction, or the actor of an entry.
const WRITES: [&[u8]; 3] = [b"COMMIT", b"call-", b"worker"];

pub struct Proxy {
    pub url: String,
    pub lost_replies: AtomicU64,
    loses_replies: AtomicBool,
    silent_until: watch::Sender<Instant>,
}

impl Proxy {
    pub(super) async fn before(url: &str) -> Result<Arc<Self>> {
        let server = url.split(['@', '/']).nth(3).context("the URL names no server")?.to_owned();
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let proxy = Arc::new(Self {
            url: url.replace(&server, &listener.local_addr()?.to_string()),
            lost_replies: 0.into(),
            loses_replies: false.into(),
            silent_until: watch::Sender::new(Instant::now()),
        });
        let shared = proxy.clone();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                if let Ok(server) = TcpStream::connect(&server).await {
                    tokio::spawn(shared.clone().relay(client, server));
                }
            }
        });
        Ok(proxy)
    }

    /// For this long, half of the writes commit and then have their connection cut.
    pub(super) async fn lose_replies(&self, during: Duration) {
        self.loses_replies.store(true, Relaxed);
        sleep(during).await;
        self.loses_replies.store(false, Relaxed);
    }

    /// The connections that are open pass nothing for this long. What was sent meanwhile then
    /// arrives late, even if its sender has given up.
    pub(super) async fn go_silent(&self, during: Duration) {
        self.silent_until.send_replace(Instant::now() + during);
        sleep(during).await;
    }

    async fn relay(self: Arc<Self>, mut client: TcpStream, mut server: TcpStream) -> Option<()> {
        client.set_nodelay(true).and(server.set_nodelay(true)).ok()?;
        let mut silence = self.silent_until.subscribe();
        let mut request = Vec::with_capacity(1 << 16);
        let mut reply = Vec::with_capacity(1 << 16);
        let mut doomed = false;
        loop {
            let read = tokio::select! {
                read = client.read_buf(&mut request) => read,
                read = server.read_buf(&mut reply) => read,
            };
            if silence.has_changed().ok()? {
                let until = *silence.borrow_and_update();
                sleep_until(until).await;
            }
            read.ok().filter(|&bytes| bytes > 0)?;
            let has = |word: &&[u8]| request.windows(word.len()).any(|it| it == *word);
            doomed |=
                self.loses_replies.load(Relaxed) && WRITES.iter().any(has) && fastrand::bool();
            if doomed && reply.ends_with(COMMITTED) {
                self.lost_replies.fetch_add(1, Relaxed);
                return None;
            }
            server.write_all(&request).await.ok()?;
            client.write_all(&reply).await.ok()?;
            request.clear();
            reply.clear();
        }
    }
}
