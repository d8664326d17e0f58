//! Running the upgrade functions on made-up values, to see what they make of a snapshot's fields.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::value::RawValue;
use uuid::Uuid;

use super::shape::{Member, Shape};
use crate::machine::{Draft, Fault, Row, Tagged, Workflow, json, upgrade};

/// A name, and the fields of each of the objects that go with it.
pub(super) type Upgraded<const N: usize> = (String, [Vec<Member>; N]);

/// A state's name, its fields and the data, as the upgrades from a revision leave them.
pub(super) fn instance<W: Workflow>(
    revision: u32,
    state: &str,
    fields: [&[Member]; 2],
) -> Option<Upgraded<2>> {
    rehearse(fields, |[state_data, data]| {
        let (workflow, state) = (W::GRAPH.name.to_owned(), state.to_owned());
        let row = Row { workflow, id: Uuid::nil(), version: 0, revision, state, state_data, data };
        let row = upgrade::row::<W>(&row)?.into_owned();
        Ok((row.state, [row.state_data, row.data]))
    })
}

/// The name and the fields of an event or a message, as the upgrades from a revision leave them.
pub(super) fn tagged<T: Tagged>(
    (revision, name, fields): (u32, &str, &[Member]),
    upgrade: fn(u32, &mut Draft) -> Result<(), String>,
) -> Option<Upgraded<1>> {
    rehearse([fields], |[text]| {
        let stored = (revision, name, &*text);
        let (name, text) = upgrade::variant(T::Workflow::GRAPH, T::KIND, stored, upgrade)?;
        Ok((name.into_owned(), [text.into_owned()]))
    })
}

/// Runs once with every field and once without the optional ones. `None` means that an upgrade
/// would not take the made-up values, which says nothing about real ones.
fn rehearse<const N: usize>(
    objects: [&[Member]; N],
    run: impl Fn([String; N]) -> Result<(String, [String; N]), Fault>,
) -> Option<Upgraded<N>> {
    let run = |with_optional: bool| {
        let texts = objects.map(|members| {
            let present = members.iter().filter(|it| with_optional || !it.optional);
            json::object(present.map(|it| (it.name(), example(it))))
        });
        catch_unwind(AssertUnwindSafe(|| run(texts))).ok()?.ok()
    };
    let ((name, full), (_, least)) = (run(true)?, run(false)?);
    Some((name, std::array::from_fn(|n| outcome(objects[n], &full[n], &least[n]))))
}

/// A field whose text is unchanged keeps its shape. One that an upgrade has set may have any.
fn outcome(old: &[Member], full: &str, least: &str) -> Vec<Member> {
    let parse =
        |text| serde_json::from_str::<BTreeMap<String, &RawValue>>(text).unwrap_or_default();
    let least = parse(least);
    let member = |(name, value): (String, &RawValue)| {
        let optional = !least.contains_key(&name);
        match old.iter().find(|it| it.name() == name && example(it) == value.get()) {
            Some(kept @ Member { shape: Shape::Option(inner), .. })
                if kept.optional && !optional =>
            {
                Member { optional, shape: (**inner).clone(), ..kept.clone() }
            }
            Some(kept) => Member { optional, ..kept.clone() },
            None => Member { names: vec![name], optional, finds: false, shape: Shape::Any },
        }
    };
    parse(full).into_iter().map(member).collect()
}

/// With white space, which does not survive being read and set again.
fn example(member: &Member) -> String {
    format!("{:#}", member.shape.example())
}
