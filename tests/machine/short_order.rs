use statewise::{Instance, Row};

#[statewise::workflow(name = "order")]
mod order {
    pub struct Data {
        pub stock_reserved: bool,
    }

    pub enum State {
        #[initial]
        Created,
        Submitting,
        Submitted {
            operation_id: String,
        },
        Failed,
        #[terminal]
        Fulfilled,
        #[terminal]
        Cancelled,
    }

    pub enum Event {
        #[transition(from = [Created, Failed], to = Submitting)]
        Submit,
        #[transition(from = Submitting, to = Submitted)]
        Accept { operation_id: String },
        #[transition(from = [Submitting, Submitted], to = Failed)]
        Fail,
        #[transition(from = Submitted, to = Fulfilled)]
        Fulfil,
        #[transition(from = [Created, Failed], to = Cancelled, guard = not_reserved(data))]
        Cancel,
    }

    fn not_reserved(data: &Data) -> Result<(), &'static str> {
        if data.stock_reserved { Err("stock is reserved") } else { Ok(()) }
    }
}

pub fn dispatch(row: &Row, json: &str) -> Result<Row, Box<dyn std::error::Error>> {
    let order = order::AnyOrder::from_row(row)?;
    Ok(order.apply(order::Event::from_json(json)?)?.to_row()?)
}

// Everything above is what an application writes.

#[test]
fn a_row_takes_an_event_from_json() {
    let row = order::Order::new(order::Data { stock_reserved: true }).to_row().unwrap();
    let refused = dispatch(&row, r#"{"type": "Cancel"}"#).unwrap_err();
    assert_eq!(refused.to_string(), "stock is reserved");

    let row = dispatch(&row, r#"{"type": "Submit"}"#).unwrap();
    let row = dispatch(&row, r#"{"type": "Accept", "operation_id": "op-1"}"#).unwrap();
    let order = order::Order::<order::Submitted>::from_row(&row).unwrap();
    assert_eq!(order.state().operation_id, "op-1");
}

#[test]
fn the_application_takes_fewer_than_fifty_lines() {
    let (application, _) = include_str!("short_order.rs").split_once("\n// Everything").unwrap();
    assert!(application.lines().count() < 50);
}
