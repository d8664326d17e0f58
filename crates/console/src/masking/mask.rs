//! Turning what is stored about one instance into what may be shown.

use statewise::Fault;
use statewise::graph::Graph;
use statewise::limits::JSON_DEPTH;

use super::fields::{has_sensitive, is_sensitive};
use super::finder::Finder;
use super::value::{Level, Payload, Trust, Value};
use crate::words::shortened;

/// What stands for a secret inside other text.
pub const MASK: &str = "•••••";

/// The most characters of one text that a page shows.
const TEXT: usize = 2000;

/// Roughly the most bytes of one payload that a page shows, and what a value costs besides its text.
const PAYLOAD: usize = 32 << 10;
const VALUE: usize = 32;

pub struct Mask {
    pub(super) graph: &'static Graph,
    /// `None` if there are too many to search for, so that no text is safe.
    pub(super) secrets: Option<Finder>,
}

impl Mask {
    pub fn text(&self, text: &str) -> String {
        let Some(secrets) = &self.secrets else { return MASK.to_owned() };
        // The whole text is searched, since the cut may fall inside a secret.
        let (mut shown, mut done) = (String::new(), 0);
        for span in secrets.spans(text) {
            if span.start >= done {
                shown.extend([&text[done..span.start], MASK]);
            }
            done = done.max(span.end);
        }
        shown.push_str(&text[done..]);
        shortened(&shown, TEXT).into_owned()
    }

    pub fn value(&self, payload: &Payload) -> Value {
        self.walk(&payload.json, payload.trust, 0, &mut { PAYLOAD })
    }

    /// Why something does not load, given the payloads that the reason may be quoting.
    pub fn fault(&self, fault: &Fault, data: &Payload, state: &Payload) -> String {
        let (Fault::Malformed { path, .. }
        | Fault::Invariant { path, .. }
        | Fault::UnknownField { path }) = fault
        else {
            return match fault {
                Fault::Upgrade { from, .. } if has_sensitive(self.graph) => {
                    withheld(&format!("the upgrade from revision {from} failed"))
                }
                _ => self.text(&fault.to_string()),
            };
        };
        let mut steps = path.split(['.', '[']);
        let (root, field) = (steps.next().unwrap_or_default(), steps.next());
        let trust = if root == "state" { state.trust } else { data.trust };
        let quotes_nothing = match fault {
            Fault::Malformed { reason, .. } => reason.starts_with("missing field"),
            _ => matches!(fault, Fault::UnknownField { .. }),
        };
        // Below a field, even the path may be made of a map's keys.
        let is_safe = (quotes_nothing && steps.next().is_none())
            || field.map_or(!has_sensitive(self.graph), |field| self.shows(trust, field));
        if is_safe {
            return self.text(&fault.to_string());
        }
        let place = field.map_or_else(|| root.to_owned(), |field| format!("{root}.{field}"));
        withheld(&format!("`{}` holds something that this code refuses", self.text(&place)))
    }

    fn shows(&self, trust: Trust, field: &str) -> bool {
        trust.covers(field) && !is_sensitive(self.graph, field)
    }

    fn walk(&self, json: &str, trust: Trust, depth: usize, budget: &mut usize) -> Value {
        let mut spend = |text: &str| {
            let text = self.text(text);
            *budget = budget.saturating_sub(text.len());
            text
        };
        match Level::of(json) {
            _ if depth > JSON_DEPTH => Value::Masked,
            Level::Object(fields) => {
                let (shown, more) = within(budget, fields, |(name, value), budget| {
                    let value = if self.shows(trust, &name) {
                        self.walk(value.get(), Trust::All, depth + 1, budget)
                    } else {
                        Value::Masked
                    };
                    let name = self.text(&name);
                    *budget = budget.saturating_sub(name.len());
                    (name, value)
                });
                Value::Object(shown, more)
            }
            _ if !matches!(trust, Trust::All) => Value::Masked,
            Level::List(items) => {
                let (shown, more) = within(budget, items, |item, budget| {
                    self.walk(item.get(), trust, depth + 1, budget)
                });
                Value::List(shown, more)
            }
            Level::Text(text) => unless_secret(spend(&text), Value::Text),
            Level::Literal(text) => unless_secret(spend(text), Value::Literal),
            Level::Damaged => Value::Masked,
        }
    }
}

/// Shows items while the budget lasts, and counts the rest.
fn within<T, U>(
    budget: &mut usize,
    items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
    mut show: impl FnMut(T, &mut usize) -> U,
) -> (Vec<U>, usize) {
    let (mut items, mut shown) = (items.into_iter(), Vec::new());
    // A reserve for the items after this one, so that one long list cannot crowd out its siblings.
    while *budget >= VALUE
        && let Some(item) = items.next()
    {
        let reserve = (items.len() * VALUE * 4).min((*budget - VALUE) / 2);
        *budget -= VALUE + reserve;
        shown.push(show(item, budget));
        *budget += reserve;
    }
    (shown, items.len())
}

fn unless_secret(text: String, value: fn(String) -> Value) -> Value {
    if text == MASK { Value::Masked } else { value(text) }
}

fn withheld(what: &str) -> String {
    format!("{what}; the details are masked, since they may quote a sensitive value")
}
