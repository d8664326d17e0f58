#[statewise::workflow(name = "job")]
mod job {
    pub struct Data {}

    pub enum State {
        #[initial]
        S0,
        S1,
        S2,
        S3,
        S4,
        S5,
        S6,
        S7,
        S8,
        S9,
        S10,
        S11,
        S12,
        S13,
        S14,
        S15,
        S16,
        S17,
        S18,
        S19,
        S20,
        S21,
        S22,
        S23,
    }

    pub enum Event {
        #[transition(from = S0, to = S1)]
        Leave0,
        #[transition(from = S1, to = S2)]
        Leave1,
        #[transition(from = S2, to = S3)]
        Leave2,
        #[transition(from = S3, to = S4)]
        Leave3,
        #[transition(from = S4, to = S5)]
        Leave4,
        #[transition(from = S5, to = S6)]
        Leave5,
        #[transition(from = S6, to = S7)]
        Leave6,
        #[transition(from = S7, to = S8)]
        Leave7,
        #[transition(from = S8, to = S9)]
        Leave8,
        #[transition(from = S9, to = S10)]
        Leave9,
        #[transition(from = S10, to = S11)]
        Leave10,
        #[transition(from = S11, to = S12)]
        Leave11,
        #[transition(from = S12, to = S13)]
        Leave12,
        #[transition(from = S13, to = S14)]
        Leave13,
        #[transition(from = S14, to = S15)]
        Leave14,
        #[transition(from = S15, to = S16)]
        Leave15,
        #[transition(from = S16, to = S17)]
        Leave16,
        #[transition(from = S17, to = S18)]
        Leave17,
        #[transition(from = S18, to = S19)]
        Leave18,
        #[transition(from = S19, to = S20)]
        Leave19,
        #[transition(from = S20, to = S21)]
        Leave20,
        #[transition(from = S21, to = S22)]
        Leave21,
        #[transition(from = S22, to = S23)]
        Leave22,
        #[transition(from = S23, to = S0)]
        Leave23,
    }
}

fn main() {
    let _ = job::Job::new(job::Data {}).leave0().leave7().leave8();
}
