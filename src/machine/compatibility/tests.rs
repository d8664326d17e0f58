#![allow(dead_code, reason = "the workflows here are compared, never run")]

use std::collections::HashMap;

use super::*;
use crate::{Draft, Fault, InstanceDraft};

/// Declares a workflow from the parts that tests vary.
macro_rules! claim {
    (
        $module:ident $(revision $revision:tt)?, data { $($data:tt)* }
        $(#[$alias:meta])* $filed:ident { $($state:tt)* }, $settle:ident { $($event:tt)* },
        $pay:ident $($items:item)*
    ) => {
        #[statewise::workflow(name = "claim" $(, revision = $revision)?)]
        mod $module {
            #[allow(unused_imports)]
            use super::*;

            pub struct Data { $($data)* }

            pub enum State {
                #[initial]
                New,
                $(#[$alias])*
                $filed { $($state)* },
                #[terminal]
                Settled,
            }

            pub enum Event {
                #[transition(from = New, to = $filed)]
                File { $($state)* },
                #[transition(from = $filed, to = Settled)]
                $settle { $($event)* },
            }

            pub enum Message { $pay }

            $($items)*
        }
    };
}

fn between<Old: Workflow, New: Workflow>() -> Vec<String> {
    let old = serde_json::to_string(&Outline::of::<Old>()).unwrap();
    comparison::problems::<New>(&serde_json::from_str(&old).unwrap(), &Outline::of::<New>())
}

const NONE: [&str; 0] = [];

claim!(base, data { pub cents: u32 } Filed {}, Settle {}, Pay);
use base::AnyBase;

#[test]
fn optional_fields_and_wider_numbers_are_harmless() {
    claim!(more, data { pub cents: i64, pub note: Option<String>, #[serde(default)] pub tries: u8 }
        Filed { by: Option<String> }, Settle {}, Pay);
    assert_eq!(between::<AnyBase, more::AnyMore>(), NONE);
    let back = between::<more::AnyMore, AnyBase>().join("\n");
    assert!(back.contains("`data.cents` has changed from i64 to u32"), "{back}");
    assert!(back.contains("field `data.note` is gone"), "{back}");
}

#[test]
fn each_stranding_change_names_its_remedy() {
    claim!(broken, data { pub cents: u32, pub currency: String } Open {}, Close {}, Transfer);
    assert_eq!(
        between::<AnyBase, broken::AnyBroken>(),
        [
            "field `data.currency` is required, but may not be stored; make it an `Option`, add \
             `#[serde(default)]`, or declare `revision = 2` and see to it in `#[upgrade(from = 1)]`",
            "state `Filed` is gone; if it was renamed, add `#[alias(\"Filed\")]`; otherwise \
             declare `revision = 2` and see to it in `#[upgrade(from = 1)]`",
            "event `Settle` is gone; if it was renamed, add `#[alias(\"Settle\")]`; otherwise \
             declare `revision = 2` and see to it in `#[upgrade_event(from = 1)]`",
            "message `Pay` is gone; if it was renamed, add `#[alias(\"Pay\")]`; otherwise \
             declare `revision = 2` and see to it in `#[upgrade_message(from = 1)]`",
        ]
    );
}

#[test]
fn an_alias_covers_a_rename_for_as_long_as_it_stays() {
    claim!(aliased, data { #[serde(alias = "cents")] pub amount: u32 }
        #[alias("Filed")] Open {}, Settle {}, Pay);
    claim!(tidied, data { pub amount: u32 } Open {}, Settle {}, Pay);
    assert_eq!(between::<AnyBase, aliased::AnyAliased>(), NONE);
    let problems = between::<aliased::AnyAliased, tidied::AnyTidied>().join("\n");
    assert!(problems.contains("`data.cents` is gone") && problems.contains("`Filed` is gone"));
}

fn add_currency(old: &mut InstanceDraft) -> Result<(), Fault> {
    old.data.set("currency", "EUR")
}

fn add_payee(old: &mut Draft) -> Result<(), Fault> {
    if old.name == "Settle" { old.fields.set("payee", "unknown") } else { Ok(()) }
}

#[test]
fn an_upgrade_covers_only_what_it_sees_to() {
    claim!(whole revision 2, data { pub cents: u32, pub currency: String }
        Filed {}, Settle { payee: String }, Pay
        #[upgrade(from = 1)] fn up(it: &mut InstanceDraft) -> Result<(), Fault> { add_currency(it) }
        #[upgrade_event(from = 1)] fn ev(it: &mut Draft) -> Result<(), Fault> { add_payee(it) });
    claim!(half revision 2, data { pub cents: u32, pub currency: String }
        Open {}, Settle { payee: String }, Pay
        #[upgrade(from = 1)] fn up(it: &mut InstanceDraft) -> Result<(), Fault> { add_currency(it) });
    assert_eq!(between::<AnyBase, whole::AnyWhole>(), NONE);
    let [state, event] = &between::<AnyBase, half::AnyHalf>()[..] else { panic!() };
    assert!(state.starts_with("state `Filed` is gone"), "{state}");
    assert!(event.starts_with("field `Settle.payee` is required"), "{event}");
    assert!(event.ends_with("or see to it in `#[upgrade_event(from = 1)]`"), "{event}");
}

#[test]
fn a_revision_needs_its_upgrade_and_cannot_go_back() {
    claim!(bare revision 2, data { pub cents: u32 } Filed {}, Settle {}, Pay);
    assert!(between::<AnyBase, bare::AnyBare>()[0].contains("add an `#[upgrade(from = 1)]`"));
    assert!(between::<bare::AnyBare, AnyBase>()[0].contains("keep `revision = 2`"));
}

#[test]
fn a_field_that_becomes_a_reference_needs_a_revision() {
    claim!(found, data { #[reference] pub cents: u32 } Filed {}, Settle {}, Pay);
    assert!(between::<AnyBase, found::AnyFound>()[0].contains("does not yet find"));
}

/// Refuses every value that the tracer might try.
#[statewise::data]
#[derive(Clone)]
#[serde(try_from = "String")]
pub struct Iban(String);

impl TryFrom<String> for Iban {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.starts_with("DE") { Ok(Self(text)) } else { Err("not an IBAN") }
    }
}

#[statewise::data]
#[derive(Clone)]
pub struct Payee {
    since: crate::Timestamp,
    city: String,
    heirs: Vec<Payee>,
}

#[statewise::data]
#[derive(Clone)]
pub enum Means {
    Cash,
    Bank { iban: Iban, holder: (u8, Payee) },
}

claim!(nested, data { pub payees: HashMap<u8, Vec<Payee>> } Filed { means: Means }, Settle {}, Pay);

mod grown {
    #[statewise::data]
    #[derive(Clone)]
    pub struct Payee {
        since: crate::Timestamp,
        #[serde(alias = "city")]
        town: String,
        heirs: Vec<Payee>,
        #[serde(default)]
        floor: u8,
    }

    #[statewise::data]
    #[derive(Clone)]
    pub enum Means {
        Cash,
        Card(u64),
        Bank { iban: super::Iban, holder: (u8, Payee), bic: Option<String> },
    }
}

mod stricter {
    #[statewise::data]
    #[derive(Clone)]
    pub struct Payee {
        since: crate::Timestamp,
        city: String,
        heirs: Vec<Payee>,
        floor: u8,
    }

    #[statewise::data]
    #[derive(Clone)]
    pub enum Means {
        Bank { iban: super::Iban, holder: (u8, Payee), bic: String },
    }
}

#[test]
fn nested_types_may_gain_defaults_aliases_and_variants() {
    claim!(next, data { pub payees: HashMap<u8, Vec<grown::Payee>> }
        Filed { means: grown::Means }, Settle {}, Pay);
    assert_eq!(between::<nested::AnyNested, next::AnyNext>(), NONE);
}

#[test]
fn changes_deep_in_nested_types_are_found() {
    claim!(next, data { pub payees: HashMap<u8, Vec<stricter::Payee>> }
        Filed { means: stricter::Means }, Settle {}, Pay);
    let problems = between::<nested::AnyNested, next::AnyNext>().join("\n");
    for problem in [
        "`data.payees[][].floor` is required",
        "`Filed.means.Bank.holder[1].floor` is required",
        "`Filed.means.Bank.bic` is required",
        "variant `Cash` of `Filed.means` is gone",
        "variant `Cash` of `File.means` is gone",
    ] {
        assert!(problems.contains(problem), "{problem} is not among:\n{problems}");
    }
}

#[test]
fn the_file_is_written_only_as_far_as_permitted() {
    use Permission::{Create, Overwrite, Read, Update};
    claim!(more, data { pub cents: u32, pub note: Option<String> } Filed {}, Settle {}, Pay);
    use more::AnyMore;

    let folder = tempfile::tempdir().unwrap();
    let path = &folder.path().join("snapshots/claim.json");
    assert!(matches!(check::<AnyBase>(path, Update), Err(Problem::Missing)));
    check::<AnyBase>(path, Create).unwrap();
    check::<AnyBase>(path, Read).unwrap();

    assert!(matches!(check::<AnyMore>(path, Read), Err(Problem::Behind)));
    check::<AnyMore>(path, Update).unwrap();
    assert!(matches!(check::<AnyBase>(path, Create), Err(Problem::Strands(_))));
    check::<AnyMore>(path, Read).unwrap();
    check::<AnyBase>(path, Overwrite).unwrap();
    check::<AnyBase>(path, Read).unwrap();

    fs::write(path, "").unwrap();
    assert!(matches!(check::<AnyBase>(path, Create), Err(Problem::Damaged(_))));
}
