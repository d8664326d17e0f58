//! A workflow for races: many writers to one instance, and a long queue of messages behind them.

#[statewise::workflow(name = "tally")]
pub mod tally {
    pub struct Data {
        pub count: u64,
    }

    pub enum State {
        #[initial]
        #[deadline("300ms", event = Close)]
        Open,
        #[terminal]
        Closed,
    }

    pub enum Event {
        #[transition(from = [Open, Closed], action = add(data, event.n, outbox))]
        Add { n: u64 },
        /// The provider's answer to a message, with the number of the request that it answers.
        #[transition(from = [Open, Closed])]
        Confirm { n: u64, request: u64 },
        #[transition(from = Open, to = Closed)]
        Close,
    }

    pub enum Message {
        Added { n: u64 },
    }

    fn add(data: &mut Data, n: &u64, outbox: &mut Outbox<Message>) {
        data.count += 1;
        outbox.push(Message::Added { n: *n });
    }
}
