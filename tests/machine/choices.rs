//! What a method returns where guards choose among targets, and where there is nowhere to go.

use claim::{AfterEscalateFromAppealed, AfterEscalateFromFiled, AfterJudge, Claim, Data};

#[statewise::workflow(name = "claim")]
mod claim {
    pub struct Data {
        pub cents: u32,
    }

    pub enum State {
        #[initial]
        Filed,
        Appealed,
        Audited,
        #[terminal]
        Paid,
        #[terminal]
        Denied,
    }

    pub enum Event {
        #[transition(from = Filed, to = Appealed)]
        Appeal,
        #[transition(from = [Filed, Appealed], to = Paid, guard = small(data))]
        #[transition(from = [Filed, Appealed, Audited], to = Denied)]
        Judge,
        #[transition(from = [Filed, Appealed], to = Paid, guard = small(data))]
        #[transition(from = Filed, to = Denied)]
        #[transition(from = Appealed, to = Audited)]
        Escalate,
    }

    fn small(data: &Data) -> Result<(), &'static str> {
        if data.cents < 100 { Ok(()) } else { Err("it is large") }
    }
}

#[statewise::workflow(name = "counter")]
mod counter {
    pub struct Data {}

    pub enum State {
        #[initial]
        Counting,
    }

    pub enum Event {
        #[transition(from = Counting)]
        Tick,
    }
}

fn filed(cents: u32) -> Claim<claim::Filed> {
    Claim::new(Data { cents })
}

#[test]
fn states_that_choose_among_the_same_targets_share_an_enum() {
    assert!(matches!(filed(1).judge(), AfterJudge::Paid(_)));
    assert!(matches!(filed(500).appeal().judge(), AfterJudge::Denied(_)));
}

#[test]
fn states_that_choose_among_other_targets_each_have_their_own() {
    assert!(matches!(filed(500).escalate(), AfterEscalateFromFiled::Denied(_)));
    let AfterEscalateFromAppealed::Audited(audited) = filed(500).appeal().escalate() else {
        panic!("the claim is large")
    };
    // With one target there is nothing to choose.
    let _: Claim<claim::Denied> = audited.judge();
}

#[test]
fn the_only_state_of_a_workflow_is_no_dead_end() {
    let counter = counter::Counter::new(counter::Data {}).tick().tick();
    assert_eq!((counter.state_name(), counter.version()), ("Counting", 2));
}
