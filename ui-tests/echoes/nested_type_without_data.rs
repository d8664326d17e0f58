pub struct Money(u64);

#[statewise::workflow(name = "bill")]
mod bill {
    pub struct Data {
        pub total: super::Money,
    }
    pub enum State {
        #[initial]
        #[terminal]
        Paid,
    }
    pub enum Event {}
}

fn main() {}
