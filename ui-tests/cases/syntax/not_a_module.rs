#[statewise::workflow(name = "job")]
pub struct Job;

fn main() {}
