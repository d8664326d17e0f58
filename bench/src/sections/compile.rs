//! `cargo check` of a workflow of 50 states and 150 transitions, against the same types by hand.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::measure::{Effort, median};
use crate::report;

const STATES: usize = 50;
const EVENTS: usize = 150;

pub async fn run(effort: Effort) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folder = root.join("target/compile");
    fs::create_dir_all(folder.join("src/bin")).unwrap();
    let manifest = format!(
        "[package]\nname = 'compile'\nedition = '2024'\n[workspace]\n[dependencies]\n\
         serde = {{ version = '1', features = ['derive'] }}\n\
         statewise = {{ path = {:?}, default-features = false }}\n",
        root.join("..")
    );
    fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    let check = |name: &str, source: &str| {
        fs::write(folder.join(format!("src/bin/{name}.rs")), source).unwrap();
        let start = Instant::now();
        let mut cargo = Command::new("cargo");
        cargo.args(["check", "--quiet", "--bin", name]).env("CARGO_INCREMENTAL", "0");
        assert!(cargo.current_dir(&folder).status().unwrap().success());
        start.elapsed()
    };
    let (ours, theirs) = (declared(), by_hand());
    let round = |_| (check("declared", &ours), check("by_hand", &theirs));
    // The first round builds the dependencies.
    let times: Vec<(Duration, Duration)> = (0..=effort.rounds * 2).map(round).skip(1).collect();
    let (ours, theirs) = (median(times.iter().map(|it| it.0)), median(times.iter().map(|it| it.1)));
    report::header(&["declared", "by hand", "ratio of times"]);
    let ratio = report::judged(ours.div_duration_f64(theirs), (1.5, 1.2));
    report::row(&[report::time(ours), report::time(theirs), ratio]);
}

/// Each event has one transition. Every other state has a field, which its events carry.
fn transitions() -> impl Iterator<Item = (usize, usize, usize)> {
    (0..EVENTS)
        .map(|event| (event, event % STATES, (event % STATES + 1 + event / STATES * 7) % STATES))
}

fn field(state: usize, text: &'static str) -> &'static str {
    if state % 2 == 1 { text } else { "" }
}

fn declared() -> String {
    let mut source = "#![allow(unused)]\nfn main() {}\n#[statewise::workflow(name = \"large\")]\n\
        pub mod large {\npub struct Data { pub number: String }\npub enum State {\n#[initial]\n"
        .to_owned();
    for state in 0..STATES {
        writeln!(source, "S{state} {},", field(state, "{ note: String }")).unwrap();
    }
    source += "}\npub enum Event {\n";
    for (event, from, to) in transitions() {
        let fields = field(to, "{ note: String }");
        writeln!(source, "#[transition(from = S{from}, to = S{to})] E{event} {fields},").unwrap();
    }
    source + "}\n}\n"
}

/// The typed methods, the enums of states and events, and the dispatch from one to the other.
fn by_hand() -> String {
    let derive = "#[derive(Debug, serde::Serialize, serde::Deserialize)]";
    let mut types = format!(
        "#![allow(unused)]\nfn main() {{}}\n{derive} pub struct Data {{ pub number: String }}\n\
         #[derive(Debug)] pub struct Large<S> {{ data: Data, state: S, events: Vec<Event> }}\n"
    );
    let (mut any, mut events, mut dispatch) = (String::new(), String::new(), String::new());
    for state in 0..STATES {
        writeln!(types, "{derive} pub struct S{state} {{ {} }}", field(state, "pub note: String"))
            .unwrap();
        writeln!(any, "S{state}(Large<S{state}>),").unwrap();
    }
    for (event, from, to) in transitions() {
        let (typed, named, cloned) =
            (field(to, "note: String"), field(to, "note"), field(to, "note: note.clone()"));
        writeln!(events, "E{event} {},", field(to, "{ note: String }")).unwrap();
        writeln!(
            types,
            "impl Large<S{from}> {{ pub fn e{event}(mut self, {typed}) -> Large<S{to}> {{\n\
             self.events.push(Event::E{event} {{ {cloned} }});\n\
             Large {{ data: self.data, state: S{to} {{ {named} }}, events: self.events }} }} }}"
        )
        .unwrap();
        writeln!(dispatch, "(Any::S{from}(it), Event::E{event} {{ {named} }}) => Some(Any::S{to}(it.e{event}({named}))),").unwrap();
    }
    format!(
        "{types}#[derive(Debug)] pub enum Any {{ {any} }}\n\
         {derive} #[serde(tag = \"type\")] pub enum Event {{ {events} }}\n\
         pub fn apply(any: Any, event: Event) -> Option<Any> {{ match (any, event) {{ {dispatch} _ => None }} }}\n"
    )
}
