//! The declaration of the job workflow.

/// A piece of background work.
#[statewise::workflow(name = "job")]
pub mod job {
    /// How often a job is started before it is left for investigation.
    pub const MAX_RUNS: u8 = 3;

    pub struct Data {
        pub task: String,
        pub runs: u8,
    }

    pub enum State {
        #[initial]
        Created,
        /// A process that dies says nothing, so the deadline speaks for it.
        #[deadline("5m", event = Fail { reason: "no answer in 5 minutes" })]
        Processing,
        #[terminal]
        Completed,
        Failed {
            reason: String,
        },
    }

    pub enum Event {
        #[transition(from = Created, to = Processing, action = count_run(data))]
        Start,
        #[transition(from = Processing, to = Completed)]
        Complete,
        #[transition(from = [Created, Processing], to = Failed)]
        Fail { reason: String },
        #[operator]
        #[transition(from = Failed, to = Created, guard = runs_left(data))]
        Retry,
    }

    impl Data {
        pub fn new(task: &str) -> Self {
            Self { task: task.into(), runs: 0 }
        }
    }

    fn count_run(data: &mut Data) {
        data.runs += 1;
    }

    fn runs_left(data: &Data) -> Result<(), &'static str> {
        if data.runs < MAX_RUNS { Ok(()) } else { Err("it has used all its runs") }
    }
}
