#[statewise::workflow(name = "job")]
mod job {
    pub struct Data {}

    pub enum State {
        #[initial]
        Open,
        #[undone_by(Refunding, unless = [Declined])]
        Charging,
        Shipping,
        Refunding,
        #[terminal(aborted)]
        Failed,
    }

    pub enum Event {
        #[transition(from = Open, to = Charging)]
        Charge,
        #[transition(from = Charging, to = Failed)]
        Declined,
        #[transition(from = Charging, to = Shipping)]
        Charged,
        #[transition(from = Charging, to = Refunding)]
        #[transition(from = Shipping, to = Failed)]
        TimedOut,
        #[transition(from = Refunding, to = Failed)]
        Refunded,
    }
}

fn main() {}
