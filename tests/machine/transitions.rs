//! What a transition does, typed or chosen at run time.

use statewise::{Instance, Refusal};

use loan::{AfterAssess, AnyLoan, Applied, Data, Event, Loan, Message, Review};

#[statewise::workflow(name = "loan")]
mod loan {
    use std::sync::atomic::{AtomicU32, Ordering};

    #[derive(Default)]
    pub struct Data {
        pub amount: u32,
        pub log: Vec<String>,
        pub guard_runs: AtomicU32,
    }

    pub enum State {
        #[initial]
        #[on_enter(note(data.log, "enter Applied"))]
        #[on_enter(notify(outbox, "applied"))]
        Applied,
        #[on_enter(entered_review(data.log, state.reviewer))]
        Review { reviewer: String, votes: u8 },
        #[terminal]
        #[on_enter(notify(outbox, event.by))]
        Approved { reviewer: String, logged: usize },
        #[terminal]
        Rejected,
    }

    #[derive(PartialEq)]
    pub enum Event {
        #[transition(from = Applied, to = Rejected, guard = above(data, 1000))]
        #[transition(from = Applied, to = Review { reviewer: "desk", votes: 0 },
                     guard = above(data, 0))]
        Assess,
        #[transition(from = Applied, to = Rejected, guard = above(data, 1000))]
        #[transition(from = Applied)]
        Screen,
        #[transition(from = Review, action = vote(state.votes))]
        Vote,
        #[transition(from = Review, to = Review, action = note(data.log, "action"))]
        Reassign { reviewer: String },
        #[transition(from = Review, to = Approved { logged: count(data.log) },
                     guard = another(state.reviewer, event.by), action = note(data.log, "action"))]
        Approve { by: String },
        #[transition(from = [Approved, Rejected], action = note(data.log, event.text))]
        Comment { text: String },
    }

    #[derive(PartialEq)]
    pub enum Message {
        Notify { text: String },
    }

    fn above(data: &Data, floor: u32) -> Result<(), String> {
        data.guard_runs.fetch_add(1, Ordering::Relaxed);
        if data.amount > floor { Ok(()) } else { Err(format!("not above {floor}")) }
    }

    fn another(reviewer: &str, by: &str) -> Result<(), &'static str> {
        if reviewer == by { Err("the reviewer cannot approve") } else { Ok(()) }
    }

    fn note(log: &mut Vec<String>, text: &str) {
        log.push(text.to_owned());
    }

    fn entered_review(log: &mut Vec<String>, reviewer: &str) {
        log.push(format!("enter Review by {reviewer}"));
    }

    fn notify(outbox: &mut Outbox<Message>, text: &str) {
        outbox.push(Message::Notify { text: text.to_owned() });
    }

    fn vote(votes: &mut u8) {
        *votes += 1;
    }

    fn count(log: &[String]) -> usize {
        log.len()
    }
}

fn applied(amount: u32) -> Loan<Applied> {
    Loan::new(Data { amount, ..Data::default() })
}

fn in_review() -> Loan<Review> {
    Loan::from_any(applied(500).assess().unwrap().into()).unwrap()
}

#[test]
fn a_new_instance_has_entered_its_initial_state() {
    let id = loan::Id::generate();
    let loan = Loan::with_id(id, Data::default());
    assert_eq!((loan.id(), loan.version(), loan.state_name()), (id, 0, "Applied"));
    assert_eq!(loan.data().log, ["enter Applied"]);
    assert_eq!(loan.unsaved_messages(), [Message::Notify { text: "applied".into() }]);
}

#[test]
fn the_action_runs_before_the_target_is_built_and_entered() {
    let loan = in_review().reassign("reviewer-7".into());
    assert_eq!(loan.data().log[2..], ["action", "enter Review by reviewer-7"]);

    let loan = loan.approve("reviewer-9".into()).unwrap();
    assert_eq!(loan.state().logged, 5, "the field saw the action's entry");
    assert_eq!(loan.state().reviewer, "reviewer-7", "kept from the state before");
    assert_eq!(loan.unsaved_messages()[1], Message::Notify { text: "reviewer-9".into() });
}

#[test]
fn a_refusal_returns_the_instance_untouched() {
    let refused = in_review().approve("desk".into()).unwrap_err();
    assert_eq!(refused.to_string(), "the reviewer cannot approve");
    let loan = refused.into_instance();
    assert_eq!((loan.version(), loan.data().log.len(), loan.unsaved_events().count()), (1, 2, 1));
}

#[test]
fn guards_choose_among_targets_in_declared_order() {
    assert!(matches!(applied(5000).assess(), Ok(AfterAssess::Rejected(_))));
    assert!(matches!(applied(500).assess(), Ok(AfterAssess::Review(_))));
    assert_eq!(applied(0).assess().unwrap_err().to_string(), "not above 1000; not above 0");
}

#[test]
fn a_method_whose_last_transition_has_no_guard_cannot_refuse() {
    assert_eq!(applied(5000).screen().state_name(), "Rejected");
    let stayed = applied(500).screen();
    assert_eq!((stayed.state_name(), stayed.version()), ("Applied", 1));
    assert_eq!(stayed.to_row().unwrap().state, "Applied");
}

#[test]
fn staying_does_not_enter_again_but_naming_the_source_does() {
    let loan = in_review().vote().vote();
    assert_eq!((loan.state().votes, loan.version(), loan.data().log.len()), (2, 3, 2));

    let loan = loan.reassign("reviewer-7".into());
    assert_eq!((loan.state().votes, loan.data().log.len()), (2, 4));
}

#[test]
fn chained_transitions_are_all_recorded() {
    let loan = in_review().vote().approve("support".into()).unwrap().comment("fine".into());
    let events = [
        Event::Assess,
        Event::Vote,
        Event::Approve { by: "support".into() },
        Event::Comment { text: "fine".into() },
    ];
    assert!(loan.unsaved_events().eq(&events));
    assert!(loan.is_terminal());
}

#[test]
fn an_instance_says_what_it_would_do_without_doing_it() {
    let loan = in_review();
    assert_eq!(loan.allowed_events(), ["Vote", "Reassign", "Approve"]);
    assert_eq!(loan.check(&Event::Vote), Ok(()));
    assert_eq!(loan.check(&Event::Approve { by: "support".into() }), Ok(()));
    assert_eq!(
        loan.check(&Event::Approve { by: "desk".into() }),
        Err(Refusal::Guard { reason: "the reviewer cannot approve".into() })
    );
    assert_eq!(
        loan.check(&Event::Assess),
        Err(Refusal::NoTransition { event: "Assess", state: "Review" })
    );
    assert_eq!(applied(0).check(&Event::Screen), Ok(()));
    assert_eq!(applied(500).check(&Event::Assess), Ok(()));
}

#[test]
fn an_event_known_at_run_time_takes_the_same_step_and_asks_each_guard_once() {
    let any: AnyLoan = applied(500).apply(Event::Assess).unwrap();
    assert_eq!(format!("{:?}", any.data()), format!("{:?}", in_review().data()));
    assert_eq!(format!("{:?}", any.data().guard_runs), "2");

    let refused = any.apply(Event::Approve { by: "desk".into() }).unwrap_err();
    assert!(matches!(refused.reason(), Refusal::Guard { .. }));
    let refused = refused.into_instance().apply(Event::Assess).unwrap_err();
    assert_eq!(refused.to_string(), "Assess is not allowed in Review");
    assert_eq!(refused.into_instance().version(), 1);
}
