#[statewise::data]
pub struct Address {
    #[serde(skip)]
    pub city: String,
}

fn main() {}
