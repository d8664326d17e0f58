#[statewise::workflow(name = "parcel")]
mod parcel {
    pub struct Data { pub address: String }

    pub enum State { #[initial] Packed, Shipped { carrier: String }, #[terminal] Delivered }

    pub enum Event {
        #[transition(from = Packed, to = Shipped)]
        Ship { carrier: String },
        #[transition(from = Shipped, to = Delivered)]
        Deliver,
    }
}
