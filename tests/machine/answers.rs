//! Which states a declared answer applies to, and in what order.

use statewise::graph::Answer;
use statewise::{Instance, Workflow};

use ticket::{AnyTicket, Data, Event, Ticket};

#[statewise::workflow(name = "ticket", otherwise = ignore)]
mod ticket {
    pub struct Data {
        pub round: u8,
    }

    pub enum State {
        #[initial]
        New,
        Open,
        Waiting,
        #[terminal]
        Closed,
    }

    pub enum Event {
        #[transition(from = New, to = Open)]
        #[transition(from = Open, to = Waiting, guard = never())]
        #[ignore_in(_, when = is_old(data.round, event.round))]
        #[escalate_in(_, hold = false)]
        #[reject_in(Closed)]
        Reply { round: u8 },
        #[transition(from = Waiting, to = Closed)]
        #[defer_in(_)]
        Close,
    }

    fn never() -> Result<(), &'static str> {
        Err("no")
    }

    fn is_old(ours: &u8, theirs: &u8) -> bool {
        theirs < ours
    }
}

fn answers_to(event: &str) -> Vec<(&'static str, Answer, Option<&'static str>)> {
    let graph = AnyTicket::GRAPH;
    let answers = graph.answers.iter().filter(|it| Some(it.event) == graph.event_index(event));
    answers.map(|it| (graph.states[it.state].variant.name, it.answer, it.when)).collect()
}

#[test]
fn the_wildcard_leaves_out_unguarded_transitions_and_named_answers() {
    let expected = [
        ("Open", Answer::Ignore, Some("is_old")),
        ("Waiting", Answer::Ignore, Some("is_old")),
        ("Open", Answer::EscalateWithoutHold, None),
        ("Waiting", Answer::EscalateWithoutHold, None),
        ("Closed", Answer::Reject, None),
    ];
    assert_eq!(answers_to("Reply"), expected);
    assert_eq!(AnyTicket::GRAPH.otherwise, Answer::Ignore);
}

#[test]
fn the_wildcard_defers_nothing_at_an_end() {
    assert_eq!(answers_to("Close"), [("New", Answer::Defer, None), ("Open", Answer::Defer, None)]);
}

#[test]
fn a_condition_sees_the_data_and_the_event() {
    let ticket = Ticket::new(Data { round: 2 }).reply(2);
    let holds = |round| ticket.view().1.condition(0, ticket.data(), &Event::Reply { round });
    assert!(holds(1) && !holds(2));
}
