//! Questions and answers in both directions over a pair of pipes, a line of JSON each.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::{mpsc, oneshot};

/// The other process, which answers our questions with an `A`.
pub struct Peer<A> {
    lines: mpsc::UnboundedSender<String>,
    /// `None` once the process is gone.
    waiting: Mutex<Option<HashMap<u64, oneshot::Sender<A>>>>,
    serial: AtomicU64,
}

#[derive(Serialize, Deserialize)]
enum Frame<Q, A> {
    Question(u64, Q),
    Answer(u64, A),
}

impl<A: DeserializeOwned + Send + 'static> Peer<A> {
    pub fn new(mut output: impl AsyncWrite + Unpin + Send + 'static) -> Arc<Self> {
        let (lines, mut unsent) = mpsc::unbounded_channel::<String>();
        tokio::spawn(async move {
            let mut batch = Vec::new();
            while unsent.recv_many(&mut batch, usize::MAX).await > 0 {
                output.write_all(std::mem::take(&mut batch).concat().as_bytes()).await?;
                output.flush().await?;
            }
            std::io::Result::Ok(())
        });
        Arc::new(Self { lines, waiting: Mutex::new(Some(HashMap::new())), serial: 0.into() })
    }

    /// Returns `None` if the process ends before it answers.
    pub async fn ask(&self, question: impl Serialize) -> Option<A> {
        let serial = self.serial.fetch_add(1, Ordering::Relaxed);
        let (answer, answered) = oneshot::channel();
        self.waiting.lock().unwrap().as_mut()?.insert(serial, answer);
        self.send(&Frame::<_, ()>::Question(serial, question));
        answered.await.ok()
    }

    /// Answers the process's questions, each in a task of its own, until it ends.
    pub async fn serve<Q: DeserializeOwned, F>(
        self: Arc<Self>,
        input: impl AsyncRead + Unpin,
        answer: impl Fn(Q) -> F,
    ) where
        F: Future<Output: Serialize> + Send + 'static,
    {
        let mut lines = BufReader::new(input).lines();
        // A process that is killed may leave half a line.
        while let Ok(Some(Ok(frame))) =
            lines.next_line().await.map(|line| line.map(|it| serde_json::from_str(&it)))
        {
            match frame {
                Frame::Question(serial, question) => {
                    let (peer, answer) = (self.clone(), answer(question));
                    tokio::spawn(async move {
                        peer.send(&Frame::<(), _>::Answer(serial, answer.await));
                    });
                }
                Frame::Answer(serial, answer) => {
                    let mut waiting = self.waiting.lock().unwrap();
                    let asker = waiting.as_mut().and_then(|all| all.remove(&serial));
                    asker.and_then(|asker| asker.send(answer).ok());
                }
            }
        }
        *self.waiting.lock().unwrap() = None;
    }

    fn send(&self, frame: &impl Serialize) {
        let line = serde_json::to_string(frame).expect("the protocol is plain data") + "\n";
        self.lines.send(line).ok();
    }
}
