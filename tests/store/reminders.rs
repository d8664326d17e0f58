//! A deadline whose event leaves the instance where it is.

use std::time::Duration;

use statewise::Worker;

use crate::database::Database;
use bill::{AnyBill, Bill, Data, Event};

on_both_databases![
    it_fires_once_for_each_entry_of_the_state,
    it_fires_although_older_code_found_no_event_to_fire,
];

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

async fn it_fires_although_older_code_found_no_event_to_fire(db: Database) {
    let (store, _) = db.with_clock();
    let id = store.save(Bill::new(Data { reminders: 0 })).await.unwrap().id();
    db.execute("UPDATE statewise_instances SET wake_queue = 'overdue:Unpaid'").await;
    Worker::new(&store).watch::<AnyBill>().advance(Duration::from_hours(1)).await.unwrap();
    assert_eq!(store.load_any(id).await.unwrap().data().reminders, 1);
}
