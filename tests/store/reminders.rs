//! A deadline whose event leaves the instance where it is.

use std::time::Duration;

use statewise::Worker;

use crate::database::Database;
use bill::{AnyBill, Bill, Data, Event};

on_both_databases![it_fires_once_for_each_entry_of_the_state];

#[statewise::workflow(name = "bill")]
mod bill {
    pub struct Data {
        pub reminders: u8,
    }

    pub enum State {
        #[initial]
        #[deadline("1h", event = Remind)]
        Unpaid,
    }

    pub enum Event {
        #[transition(from = Unpaid, action = count(data))]
        Remind,
        #[transition(from = Unpaid)]
        View,
        #[transition(from = Unpaid, to = Unpaid)]
        Reissue,
    }

    fn count(data: &mut Data) {
        data.reminders += 1;
    }
}

async fn it_fires_once_for_each_entry_of_the_state(db: Database) {
    let (store, _) = db.with_clock();
    let id = store.save(Bill::new(Data { reminders: 0 })).await.unwrap().id();
    let worker = Worker::new(&store).watch::<AnyBill>();
    for (event, reminders) in [(Event::View, 1), (Event::View, 1), (Event::Reissue, 2)] {
        store.deliver(id, event).await.unwrap();
        worker.advance(Duration::from_hours(24)).await.unwrap();
        let status = store.status(id).await.unwrap();
        assert_eq!((status.instance.unwrap().data().reminders, status.deadline), (reminders, None));
    }
}
