//! How much room text takes, and how it is written safely.

use std::fmt::{self, Display, Formatter, Write};

use super::super::picture::Line;

pub const NAME_SIZE: f64 = 14.0;
pub const LINE_SIZE: f64 = 12.0;
pub const LINE_HEIGHT: f64 = 15.0;
pub const BADGE_GAP: f64 = 8.0;

pub fn name_width(name: &str) -> f64 {
    const BOLD: f64 = 1.08;
    ems(name) * NAME_SIZE * BOLD
}

pub fn badge_width(text: &str) -> f64 {
    ems(text) * LINE_SIZE + 14.0
}

/// The width and height of lines set below each other.
pub fn block(lines: &[Line]) -> (f64, f64) {
    lines.iter().fold((0.0, 0.0), |(width, height), line| {
        (f64::max(width, ems(&line.text) * LINE_SIZE), height + LINE_HEIGHT)
    })
}

/// The reader's font is unknown, so this errs on the wide side of Helvetica.
fn ems(text: &str) -> f64 {
    let em = |letter| match letter {
        ' ' | 'f' | 'i' | 'j' | 'l' | 'r' | 't' | 'I' | '.' | ',' => 0.33,
        'm' | 'w' | 'M' | 'W' => 0.9,
        'A'..='Z' => 0.74,
        ..'\u{2000}' => 0.6,
        _ => 1.0,
    };
    text.chars().map(em).sum()
}

/// Text that is safe in an element or a quoted attribute, in XML and in HTML.
pub struct Escaped<'a>(pub &'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|letter| match letter {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            '\'' => f.write_str("&#39;"),
            // XML has no way to write most of these.
            ..' ' | '\u{fffe}' | '\u{ffff}' => f.write_char(char::REPLACEMENT_CHARACTER),
            _ => f.write_char(letter),
        })
    }
}
