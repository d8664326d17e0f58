#[statewise::data]
pub struct Address {
    #[sensitive]
    pub street: String,
}

fn main() {}
