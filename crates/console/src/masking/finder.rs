//! Finding secrets inside other text, also where a hook or a service has spelled them differently.

use std::collections::BTreeSet;
use std::ops::Range;

use aho_corasick::AhoCorasick;

/// A secret with fewer bytes is found only as it is, and where it is a word of its own.
const DISTINCTIVE: usize = 6;

/// This many characters in a row give away part of an account, card or phone number.
const PIECE: usize = 8;

/// A piece with fewer digits may be an ordinary word, such as the "customer" of "customer-7".
const DIGITS: usize = 4;

/// A secret with more characters is prose and not a number, so it has no pieces.
const LONGEST_NUMBER: usize = 64;

pub(super) struct Finder {
    verbatim: AhoCorasick,
    /// For text that has been [folded](fold).
    folded: AhoCorasick,
}

impl Finder {
    /// `None` if there are too many secrets to search for.
    pub fn new(secrets: &BTreeSet<String>) -> Option<Self> {
        let folded: BTreeSet<_> = secrets.iter().flat_map(|secret| telltales(secret)).collect();
        Some(Self {
            verbatim: AhoCorasick::builder().ascii_case_insensitive(true).build(secrets).ok()?,
            folded: AhoCorasick::new(folded).ok()?,
        })
    }

    /// Where the text has secrets, in order of their starts. They may overlap.
    pub fn spans(&self, text: &str) -> Vec<Range<usize>> {
        let mut spans: Vec<_> = (self.verbatim.find_overlapping_iter(text).map(|it| it.range()))
            .filter(|span| span.len() >= DISTINCTIVE || is_word(text, span))
            .collect();
        if self.folded.patterns_len() > 0 {
            // For each byte of the folded text, where its character starts in the original.
            let (mut folded, mut origins) = (String::new(), Vec::new());
            for (origin, character) in fold(text) {
                folded.push(character);
                origins.resize(folded.len(), origin);
            }
            let unfold = |span: Range<usize>| {
                origins[span.start]..text.ceil_char_boundary(origins[span.end - 1] + 1)
            };
            spans.extend(self.folded.find_overlapping_iter(&folded).map(|it| unfold(it.range())));
        }
        spans.sort_unstable_by_key(|span| span.start);
        spans
    }
}

/// What gives a secret away in folded text: the whole of it, and each piece of a number.
fn telltales(secret: &str) -> Vec<String> {
    let folded: Vec<char> = fold(secret).map(|(_, character)| character).collect();
    let is_telling = |piece: &&[char]| piece.iter().filter(|it| it.is_numeric()).count() >= DIGITS;
    let number = if folded.len() <= LONGEST_NUMBER { &folded[..] } else { &[] };
    (number.windows(PIECE).filter(is_telling).chain([&folded[..]]))
        .map(String::from_iter)
        .filter(|text| text.len() >= DISTINCTIVE)
        .collect()
}

/// The letters and digits alone, in capitals, each with its place in the text.
fn fold(text: &str) -> impl Iterator<Item = (usize, char)> {
    (text.char_indices().filter(|(_, character)| character.is_alphanumeric()))
        .flat_map(|(place, character)| character.to_uppercase().map(move |it| (place, it)))
}

fn is_word(text: &str, span: &Range<usize>) -> bool {
    !text[..span.start].ends_with(char::is_alphanumeric)
        && !text[span.end..].starts_with(char::is_alphanumeric)
}
