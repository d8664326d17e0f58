//! Which fields a declaration reports as references.

use statewise::__private::References;
use statewise::{Instance, Workflow};

use invoice::{AnyInvoice, Data, Event, Invoice};

#[statewise::workflow(name = "invoice")]
mod invoice {
    pub struct Data {
        #[scope]
        pub supplier: u32,
        #[reference]
        pub numbers: Vec<String>,
        #[reference]
        pub barcode: Option<u64>,
    }

    pub enum State {
        #[initial]
        Received,
        #[terminal]
        Routed {
            #[reference]
            ticket: String,
        },
    }

    pub enum Event {
        #[transition(from = Received, to = Routed)]
        Route { ticket: String, note: String },
        #[transition(from = Received, to = Routed { ticket: event.id })]
        Forward {
            id: String,
            #[reference]
            batch: u8,
        },
    }
}

fn assert_adds(expected: &[(&'static str, &str)], add: impl FnOnce(&mut References)) {
    let (mut found, mut wanted) = (References::default(), References::default());
    add(&mut found);
    for (field, value) in expected {
        wanted.add(field, value);
    }
    assert_eq!(format!("{found:?}"), format!("{wanted:?}"));
}

#[test]
fn the_data_and_the_state_report_their_marked_fields() {
    let data = Data { supplier: 7, numbers: vec!["A".into(), "B".into()], barcode: None };
    assert_adds(&[("numbers", "A"), ("numbers", "B")], |it| AnyInvoice::data_references(&data, it));
    assert_adds(&[("supplier", "7")], |it| AnyInvoice::scope(&data, it));

    let invoice = Invoice::new(data).route("T-1".into(), String::new());
    assert_adds(&[("ticket", "T-1")], |it| invoice.view().1.references(it));
}

#[test]
fn an_event_reports_what_it_would_fill_under_the_name_in_the_state() {
    let route = Event::Route { ticket: "T-1".into(), note: "urgent".into() };
    assert_adds(&[("ticket", "T-1")], |it| AnyInvoice::event_references(&route, it));
    let forward = Event::Forward { id: "T-2".into(), batch: 3 };
    assert_adds(&[("batch", "3"), ("ticket", "T-2")], |it| {
        AnyInvoice::event_references(&forward, it);
    });
}
