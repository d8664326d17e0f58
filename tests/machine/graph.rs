//! The declaration as plain data, and the events that it raises by itself.

use std::time::Duration;

use statewise::graph::{Deadline, Queueing, Role, Transition};
use statewise::{Instance, Timestamp, Workflow};

use trip::{AnyTrip, Data, Event, Message, Trip};

#[statewise::workflow(name = "trip")]
mod trip {
    use statewise::Timestamp;

    #[serde(rename_all = "camelCase")]
    pub struct Data {
        #[reference]
        #[serde(alias = "codes")]
        pub booking_codes: std::vec::Vec<(u8, [String; 2])>,
        #[scope]
        #[sensitive]
        pub agency: String,
        pub leaves_at: Option<Timestamp>,
    }

    pub enum State {
        #[initial]
        #[deadline(at = departure(data))]
        Planned,
        #[undone_by(Refunding, unless = Declined)]
        #[deadline("1h30m", event = Failed { reason: "timed out", code: 504 })]
        Charging { charge: String },
        #[alias("Undoing", "Reverting")]
        Refunding,
        #[terminal(aborted)]
        Abandoned,
    }

    #[derive(PartialEq)]
    pub enum Event {
        #[operator]
        #[transition(from = Planned, to = Charging, method = pay)]
        Charge { charge: String },
        #[transition(from = Charging, to = Refunding)]
        Failed {
            charge: String,
            reason: String,
            code: u64,
            #[now]
            at: Timestamp,
        },
        #[transition(from = [Charging, Refunding], to = Abandoned)]
        Declined,
    }

    pub enum Message {
        #[withdraw_on_exit]
        #[on_dead_letter(Failed { reason: error, code: weigh(message.cents, error) })]
        Charge {
            charge: String,
            cents: u64,
        },
        #[unordered]
        Receipt,
        Refund,
    }

    fn departure(data: &Data) -> Option<Timestamp> {
        data.leaves_at
    }

    fn weigh(cents: &u64, error: &str) -> u64 {
        cents + error.len() as u64
    }
}

fn failed(reason: &str, code: u64) -> Event {
    Event::Failed { charge: "ch-1".into(), reason: reason.into(), code, at: Timestamp::UNIX_EPOCH }
}

#[test]
fn fields_are_described_as_json_has_them() {
    let [codes, agency, leaves] = AnyTrip::GRAPH.data else { panic!("three fields") };
    assert_eq!((codes.name, codes.aliases), ("bookingCodes", &["codes"][..]));
    assert_eq!(
        (codes.type_name, codes.role),
        ("std::vec::Vec<(u8, [String; 2])>", Role::Reference)
    );
    assert_eq!((agency.role, agency.sensitive, agency.optional), (Role::Scope, true, false));
    assert_eq!((leaves.name, leaves.sensitive, leaves.optional), ("leavesAt", false, true));
}

#[test]
fn the_graph_lists_what_was_declared() {
    let graph = AnyTrip::GRAPH;
    assert_eq!((graph.state_index("Reverting"), graph.states[1].undone_by), (Some(2), Some(2)));
    assert!(graph.states[3].aborted && graph.states[3].terminal && !graph.states[2].terminal);
    assert!(graph.events[0].operator && !graph.events[1].operator);
    assert_eq!(graph.transitions.len(), 4);
    let pay = Transition { event: 0, from: 0, to: Some(1), method: "pay", guard: None };
    assert_eq!(graph.transitions[0], pay);
    let queueing: Vec<_> = graph.messages.iter().map(|message| message.queueing).collect();
    assert_eq!(queueing, [Queueing::WithdrawnOnExit, Queueing::Unordered, Queueing::Ordered]);
}

#[test]
fn a_deadline_is_a_duration_or_an_instant_and_may_build_an_event() {
    let states = AnyTrip::GRAPH.states;
    let after = Some(Duration::from_mins(90));
    assert_eq!(states[0].deadline, Some(Deadline { after: None, label: "departure", event: None }));
    assert_eq!(states[1].deadline, Some(Deadline { after, label: "1h30m", event: Some(1) }));

    let leaves_at = Some(Timestamp::MAX);
    let trip = Trip::new(Data { booking_codes: Vec::new(), agency: String::new(), leaves_at });
    assert_eq!(trip.view().1.deadline(trip.data()), leaves_at);
    let trip = trip.pay("ch-1".into());
    assert_eq!(trip.view().1.deadline_event(trip.data()), Some(failed("timed out", 504)));
}

#[test]
fn a_dead_letter_builds_its_event_from_the_message_and_the_error() {
    let charge = Message::Charge { charge: "ch-1".into(), cents: 100 };
    assert_eq!(AnyTrip::dead_letter_event(&charge, "down"), Some(failed("down", 104)));
    assert_eq!(AnyTrip::dead_letter_event(&Message::Receipt, "down"), None);
}
