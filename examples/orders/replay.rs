//! Plays a JSON Lines file of events, and prints one outcome a line.
//!
//! A line is an event with two more fields, both optional: `order`, the number of the order that
//! it is for, and `key`, its idempotency key. An order is created when it is first named.

use std::io::Write;

use serde::Deserialize;
use statewise::order::{AnyOrder, Event, Order};
use statewise::{Outcome, Store};

use crate::{Result, two_mugs};

/// The order of the lines that name none.
const DEFAULT_ORDER: &str = "A-1";

#[derive(Deserialize)]
struct Addressing {
    #[serde(alias = "Order", alias = "ORDER")]
    order: Option<String>,
    #[serde(alias = "Key", alias = "KEY")]
    key: Option<String>,
}

struct Line {
    order: String,
    key: Option<String>,
    event: Event,
}

pub async fn play(store: &Store, file: &[u8], out: &mut impl Write) -> Result {
    for (number, line) in parse(file)? {
        let (order, event) = (line.order.clone(), line.event.name());
        let outcome =
            line.deliver(store).await.map_err(|error| format!("line {number}: {error}"))?;
        writeln!(out, "{order}  {event:<17}  {outcome}")?;
    }
    Ok(())
}

/// The lines with their numbers, or what is wrong with each bad one.
///
/// An outcome depends on the events before it, so a file with a bad line is not played at all.
fn parse(file: &[u8]) -> Result<Vec<(usize, Line)>> {
    let file = file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(file);
    match file.trim_ascii().first() {
        None => return Err("the file has no events".into()),
        Some(b'[') => return Err("the file is a JSON array; write one event a line".into()),
        Some(_) => {}
    }
    let (mut lines, mut faults) = (Vec::new(), Vec::new());
    for (number, bytes) in (1..).zip(file.split(|&byte| byte == b'\n')) {
        if !bytes.trim_ascii().is_empty() {
            match Line::parse(bytes) {
                Ok(line) => lines.push((number, line)),
                // serde counts lines too, and sees only one.
                Err(error) => faults
                    .push(format!("line {number}: {error}").replace("line 1 column", "column")),
            }
        }
    }
    if faults.is_empty() { Ok(lines) } else { Err(faults.join("\n").into()) }
}

impl Line {
    fn parse(bytes: &[u8]) -> Result<Self> {
        let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
        let text = text.ok_or("this is not UTF-8 text; save the file as UTF-8")?;
        let event = Event::from_json(text)?;
        let json = &mut serde_json::Deserializer::from_str(text);
        let Addressing { order, key } = serde_path_to_error::deserialize(json)?;
        Ok(Self { order: order.as_deref().unwrap_or(DEFAULT_ORDER).trim().to_owned(), key, event })
    }

    async fn deliver(self, store: &Store) -> Result<Outcome<AnyOrder>> {
        let creation = store.create(Order::new(two_mugs(&self.order)?), &self.order).await?;
        let mut delivery = store.deliver(creation.into_any().id(), self.event).actor("replay");
        if let Some(key) = self.key {
            delivery = delivery.key(key);
        }
        Ok(delivery.await?)
    }
}
