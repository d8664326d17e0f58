//! The workflow in the dumps, and the revision before it.

#[statewise::workflow(name = "shipment", revision = 2)]
pub mod shipment {
    pub struct Data {
        #[scope]
        pub depot: String,
        #[reference]
        pub label: String,
        pub grams: u64,
    }

    pub enum State {
        #[initial]
        #[alias("New")]
        Packed,
        #[on_enter(book(outbox))]
        Booking,
        #[on_enter(remind(outbox))]
        #[deadline("30d", event = Lose)]
        Waiting,
        #[deadline("1h")]
        Moving {
            #[reference]
            tracking: String,
        },
        #[terminal]
        Delivered,
        #[terminal]
        Lost,
    }

    pub enum Event {
        #[transition(from = Packed, to = Booking)]
        Book,
        #[transition(from = [Packed, Booking], to = Waiting)]
        Wait,
        #[transition(from = [Packed, Waiting], to = Moving)]
        #[ignore_in(Delivered)]
        Collect { tracking: String },
        #[transition(from = Moving, to = Delivered)]
        #[defer_in(Packed)]
        #[escalate_in(Lost)]
        Deliver,
        #[transition(from = [Packed, Booking, Waiting], to = Lost)]
        Lose,
    }

    pub enum Message {
        #[on_dead_letter(Lose)]
        Book,
        Invoice,
        #[unordered]
        Count,
        #[withdraw_on_exit]
        Remind,
    }

    fn book(outbox: &mut Outbox<Message>) {
        outbox.push(Message::Book);
        outbox.push(Message::Invoice);
        outbox.push(Message::Count);
    }

    fn remind(outbox: &mut Outbox<Message>) {
        outbox.push(Message::Remind);
    }

    #[upgrade(from = 1)]
    fn weigh(old: &mut statewise::InstanceDraft) -> Result<(), statewise::Fault> {
        old.data.set("grams", 1)
    }
}

#[statewise::workflow(name = "shipment")]
pub mod early {
    pub struct Data {
        #[scope]
        pub depot: String,
        #[reference]
        pub label: String,
    }

    pub enum State {
        #[initial]
        New,
        #[terminal]
        Lost,
    }

    pub enum Event {
        #[transition(from = New, to = Lost)]
        Lose,
    }
}
