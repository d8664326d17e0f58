//! The application's processes.

use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use tokio::process::{Child, Command};
use tokio::time::sleep;

use super::World;
use crate::application;
use crate::peer::Peer;
use crate::protocol::{Access, Report, Start};

pub const PROCESSES: usize = 3;

pub struct Fleet {
    url: String,
    processes: Mutex<[Option<Process>; PROCESSES]>,
}

struct Process {
    child: Child,
    peer: Arc<Peer<Report>>,
    awake: bool,
}

impl World {
    pub(super) async fn start_fleet(self: &Arc<Self>) -> Result<()> {
        for place in 0..PROCESSES {
            self.restart(place, Access::Normal).await?;
        }
        Ok(())
    }

    /// Kills the process in this place with SIGKILL, and starts another.
    pub(super) async fn restart(self: &Arc<Self>, place: usize, access: Access) -> Result<()> {
        self.fleet.kill(place).await?;
        let (url, now) = (self.fleet.url.clone(), self.pass(Duration::ZERO));
        let start = Start { url, access, now, tempo: self.tempo };
        let mut child = Command::new(std::env::current_exe()?)
            .arg(application::FLAG)
            // Not an argument, which other users of the machine could read: it holds a password.
            .env(application::START, serde_json::to_string(&start)?)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).context("no pipes")?;
        let (peer, world) = (Peer::new(input), self.clone());
        tokio::spawn(peer.clone().serve(output, move |request| world.clone().respond(request)));
        self.fleet.processes.lock().unwrap()[place] = Some(Process { child, peer, awake: true });
        Ok(())
    }
}

impl Fleet {
    pub(super) fn new(url: String) -> Self {
        Self { url, processes: Mutex::default() }
    }

    pub(super) fn awake(&self) -> Vec<Arc<Peer<Report>>> {
        let processes = self.processes.lock().unwrap();
        processes.iter().flatten().filter(|it| it.awake).map(|it| it.peer.clone()).collect()
    }

    /// A process that is not stopped, as a load balancer would choose it.
    pub(super) async fn any(&self, rng: &mut Rng) -> Arc<Peer<Report>> {
        loop {
            if let Some(peer) = rng.choice(self.awake()) {
                return peer;
            }
            sleep(Duration::from_millis(10)).await;
        }
    }

    /// Sends SIGCONT or SIGSTOP.
    pub(super) async fn set_awake(&self, place: usize, awake: bool) -> Result<()> {
        let id = self.processes.lock().unwrap()[place].as_mut().and_then(|process| {
            process.awake = awake;
            process.child.id()
        });
        let signal = if awake { "CONT" } else { "STOP" };
        let kill = format!("kill -{signal} {}", id.context("the process has ended")?);
        ensure!(Command::new("sh").args(["-c", &kill]).status().await?.success(), "{kill} failed");
        Ok(())
    }

    /// The resident memory of the largest process, in KiB.
    pub async fn memory(&self) -> Result<u64> {
        let ids: Vec<_> = (self.processes.lock().unwrap().iter().flatten())
            .filter_map(|process| Some(process.child.id()?.to_string()))
            .collect();
        let ps = Command::new("ps").args(["-o", "rss=", "-p", &ids.join(",")]).output().await?;
        let sizes = String::from_utf8(ps.stdout)?;
        sizes.split_whitespace().filter_map(|it| it.parse().ok()).max().context("ps said nothing")
    }

    pub(super) async fn stop(&self) -> Result<()> {
        let killed = futures_util::future::join_all((0..PROCESSES).map(|it| self.kill(it))).await;
        killed.into_iter().collect()
    }

    async fn kill(&self, place: usize) -> Result<()> {
        let process = self.processes.lock().unwrap()[place].take();
        let Some(Process { mut child, .. }) = process else { return Ok(()) };
        let status = child.try_wait()?;
        ensure!(status.is_none(), "a process ended by itself: {status:?}");
        Ok(child.kill().await?)
    }
}
