//! Names, numbers and durations as people write them.

use std::borrow::Cow;

use heck::ToTitleCase;
use statewise::Timestamp;
use statewise::graph::Graph;

/// `AckedByErp` and `acked_by_erp` as "Acked by erp", which is how the diagram has it.
pub fn label(name: &str) -> String {
    let title = name.to_title_case();
    match title.split_once(' ') {
        Some((first, rest)) => format!("{first} {}", rest.to_lowercase()),
        None => title,
    }
}

/// A state's label. A name that the declaration lacks is shown as it is stored.
pub fn state(graph: &Graph, name: &str) -> String {
    match graph.state_index(name) {
        Some(index) => label(graph.states[index].variant.name),
        None => shortened(name, 80).into_owned(),
    }
}

/// "a", "a or b", "a, b or c".
pub fn either(choices: &[String]) -> String {
    match choices {
        [first @ .., last] if !first.is_empty() => format!("{} or {last}", first.join(", ")),
        _ => choices.concat(),
    }
}

/// 1,234,567.
pub fn number(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", self::number(thousands), number % 1000),
    }
}

/// "1 attempt", "2 attempts".
pub fn count(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", number(count), if count == 1 { "" } else { "s" })
}

/// The time between two instants, in whichever order, in its largest unit that says enough.
pub fn between(one: Timestamp, other: Timestamp) -> String {
    const MINUTE: u64 = 60;
    const HOUR: u64 = 60 * MINUTE;
    const DAY: u64 = 24 * HOUR;
    match one.duration_since(other).as_secs().unsigned_abs() {
        seconds if seconds < MINUTE => count(seconds, "second"),
        seconds if seconds < 2 * HOUR => count(seconds / MINUTE, "minute"),
        seconds if seconds < 2 * DAY => count(seconds / HOUR, "hour"),
        seconds => count(seconds / DAY, "day"),
    }
}

pub fn shortened(text: &str, most: usize) -> Cow<'_, str> {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}
