use statewise::Diagram;
use statewise::order::{Created, Order};

fn main() {
    let _ = Diagram::of::<Order<Created>>();
}
