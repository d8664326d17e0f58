//! What a declaration would fail to load of what an earlier one stored, and what to do about it.

use super::outline::{Outline, Record};
use super::rehearsal;
use super::shape::{Member, Shape, widens};
use crate::machine::{Draft, Tagged, Workflow};

/// A sentence for each problem.
pub(super) fn problems<W: Workflow>(old: &Outline, new: &Outline) -> Vec<String> {
    if old.workflow != new.workflow {
        return vec![format!("instances are stored as {0:?}; keep `name = {0:?}`", old.workflow)];
    }
    if old.revision > new.revision {
        return vec![format!("rows may have revision {0}; keep `revision = {0}`", old.revision)];
    }
    let mut comparison = Comparison { old, new, function: "upgrade", problems: Vec::new() };
    if new.oldest_revision > old.oldest_revision {
        let from = new.oldest_revision - 1;
        comparison.problems.push(format!(
            "rows of revision {from} no longer load; add an `#[upgrade(from = {from})]` function, \
             even an empty one"
        ));
    }
    for (name, fields) in each_name(&old.states) {
        let upgraded = rehearsal::instance::<W>(old.revision, name, [fields, &old.data]);
        if let Some((name, [fields, data])) = upgraded {
            comparison.members("data", &data, &new.data);
            comparison.record("state", &name, &fields, &new.states);
        }
    }
    comparison.function = "upgrade_event";
    comparison.tagged::<W::Event>(&old.events, &new.events, W::upgrade_event);
    comparison.function = "upgrade_message";
    comparison.tagged::<W::Message>(&old.messages, &new.messages, W::upgrade_message);
    comparison.problems
}

struct Comparison<'a> {
    old: &'a Outline,
    new: &'a Outline,
    /// The attribute of the functions that upgrade what is being compared.
    function: &'static str,
    problems: Vec<String>,
}

impl Comparison<'_> {
    fn tagged<T: Tagged>(
        &mut self,
        old: &[Record],
        new: &[Record],
        upgrade: fn(u32, &mut Draft) -> Result<(), String>,
    ) {
        for (name, fields) in each_name(old) {
            let upgraded = rehearsal::tagged::<T>((self.old.revision, name, fields), upgrade);
            if let Some((name, [fields])) = upgraded {
                self.record(T::KIND, &name, &fields, new);
            }
        }
    }

    fn record(&mut self, kind: &str, name: &str, fields: &[Member], new: &[Record]) {
        match new.iter().find(|record| record.names.iter().any(|it| it == name)) {
            Some(record) => self.members(&record.names[0], fields, &record.fields),
            None => self.report(&format!(
                "{kind} `{name}` is gone; if it was renamed, add `#[alias({name:?})]`; otherwise"
            )),
        }
    }

    fn members(&mut self, path: &str, old: &[Member], new: &[Member]) {
        for name in old.iter().flat_map(|it| &it.names) {
            if !new.iter().any(|it| it.is_named(name)) {
                self.report(&format!(
                    "field `{path}.{name}` is gone; if it was renamed, add \
                     `#[serde(alias = {name:?})]`; otherwise"
                ));
            }
        }
        for member in new {
            let path = format!("{path}.{}", member.name());
            let before = old.iter().find(|it| it.names.iter().any(|name| member.is_named(name)));
            if !member.optional && before.is_none_or(|it| it.optional) {
                self.report(&format!(
                    "field `{path}` is required, but may not be stored; make it an `Option`, add \
                     `#[serde(default)]`, or"
                ));
            } else if let Some(before) = before {
                self.shapes(&path, &before.shape, &member.shape);
                // References are registered when a row is written by a revision that is new to it.
                let is_unregistered = !before.finds && self.old.revision == self.new.revision;
                if member.finds && is_unregistered && self.function == "upgrade" {
                    self.report(&format!("field `{path}` does not yet find stored instances;"));
                }
            }
        }
    }

    fn shapes(&mut self, path: &str, old: &Shape, new: &Shape) {
        match (old, new) {
            (Shape::Any, _) | (_, Shape::Any) | (Shape::Unit, Shape::Unit) => {}
            (Shape::Scalar(old), Shape::Scalar(new)) if widens(old, new) => {}
            (Shape::Option(old), Shape::Option(new)) => self.shapes(path, old, new),
            (_, Shape::Option(new)) => self.shapes(path, old, new),
            (Shape::List(old), Shape::List(new)) | (Shape::Map(old), Shape::Map(new)) => {
                self.shapes(&format!("{path}[]"), old, new);
            }
            (Shape::Tuple(old), Shape::Tuple(new)) if old.len() == new.len() => {
                for (index, (old, new)) in old.iter().zip(new).enumerate() {
                    self.shapes(&format!("{path}[{index}]"), old, new);
                }
            }
            (Shape::Struct(old), Shape::Struct(new)) => self.members(path, old, new),
            (Shape::Enum(old), Shape::Enum(new)) => {
                for (name, old) in old {
                    match new.get(name) {
                        Some(new) => self.shapes(&format!("{path}.{name}"), old, new),
                        None => self.report(&format!(
                            "variant `{name}` of `{path}` is gone; if it was renamed, add \
                             `#[serde(alias = {name:?})]`; otherwise"
                        )),
                    }
                }
            }
            _ => {
                self.report(&format!(
                    "`{path}` has changed from {} to {};",
                    old.noun(),
                    new.noun()
                ));
            }
        }
    }

    /// Ends the sentence with the upgrade that would help.
    fn report(&mut self, problem: &str) {
        let (function, from) = (self.function, self.old.revision);
        let raise = if from == self.new.revision {
            format!("declare `revision = {}` and ", from + 1)
        } else {
            String::new()
        };
        let problem = format!("{problem} {raise}see to it in `#[{function}(from = {from})]`");
        if !self.problems.contains(&problem) {
            self.problems.push(problem);
        }
    }
}

/// Rows may be stored under an alias for as long as it is declared.
fn each_name(records: &[Record]) -> impl Iterator<Item = (&str, &[Member])> {
    records.iter().flat_map(|it| it.names.iter().map(|name| (&**name, &*it.fields)))
}
