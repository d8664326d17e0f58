//! The declaration of the checkout saga. It knows nothing of how its messages travel.

/// A checkout that charges, reserves stock and ships, and undoes what it did if a step fails.
///
/// Entering a state sends a command to another service, and that service's answer leaves it.
#[statewise::workflow(name = "checkout")]
pub mod checkout {
    /// Larger payments wait for a person.
    pub const APPROVAL_LIMIT_CENTS: u64 = 100_000;

    pub struct Data {
        /// How the customer and the other services know the checkout.
        #[reference]
        pub number: String,
        pub sku: String,
        pub cents: u64,
    }

    /// Why a checkout is being undone.
    #[statewise::data]
    #[derive(Clone, PartialEq)]
    pub enum Cause {
        OutOfStock,
        Cancelled,
        StepFailed(String),
    }

    pub enum State {
        #[initial]
        Created,

        #[deadline("2d", event = Cancel)]
        AwaitingApproval,

        /// Only a declined charge is known to have taken no money. One that timed out is refunded.
        #[on_enter(charge(data, outbox))]
        #[deadline("5m", event = StepFailed { reason: "the payment timed out" })]
        #[undone_by(Refunding, unless = [Declined])]
        PaymentPending,

        #[on_enter(reserve_stock(data, outbox))]
        #[deadline("10m", event = StepFailed { reason: "the reservation timed out" })]
        #[undone_by(ReleasingStock, unless = [OutOfStock])]
        PaymentApproved,

        #[on_enter(ship(data, outbox))]
        #[deadline("1h", event = StepFailed { reason: "the shipment timed out" })]
        InventoryReserved,

        #[deadline("10d", event = StepFailed { reason: "the parcel was lost" })]
        Shipping {
            #[reference]
            tracking_number: String,
        },

        /// The customer has two weeks to complain.
        #[on_enter(send_receipt(data, outbox))]
        #[deadline("14d", event = Close)]
        Delivered,

        /// An undo never gives up by itself: its deadline only makes it overdue.
        #[on_enter(release_stock(data, outbox))]
        #[deadline("1h")]
        ReleasingStock { cause: Cause },

        #[on_enter(refund(data, outbox))]
        #[deadline("1h")]
        Refunding { cause: Cause },

        #[terminal]
        Completed,

        #[terminal(aborted)]
        PaymentFailed { reason: String },

        #[terminal(aborted)]
        InventoryFailed,

        #[terminal(aborted)]
        Cancelled,

        #[terminal(aborted)]
        Failed { cause: Cause },
    }

    #[derive(Clone, PartialEq)]
    pub enum Event {
        #[transition(from = Created, to = PaymentPending, guard = needs_no_approval(data.cents))]
        #[transition(from = Created, to = AwaitingApproval)]
        Place,

        #[operator]
        #[transition(from = AwaitingApproval, to = PaymentPending)]
        Approve,

        /// A late one is harmless: the refund follows the charge through the outbox.
        #[transition(from = PaymentPending, to = PaymentApproved)]
        #[escalate_in(PaymentFailed)]
        #[ignore_in(_)]
        Charged,

        #[transition(from = PaymentPending, to = PaymentFailed)]
        #[ignore_in(_)]
        Declined { reason: String },

        #[transition(from = PaymentApproved, to = InventoryReserved)]
        #[ignore_in(_)]
        StockReserved,

        #[transition(from = PaymentApproved, to = Refunding { cause: Cause::OutOfStock })]
        #[ignore_in(_)]
        OutOfStock,

        /// A parcel cannot be called back, so one that left after we gave up needs a person.
        #[transition(from = InventoryReserved, to = Shipping)]
        #[escalate_in(ReleasingStock, Refunding, Failed)]
        #[ignore_in(_)]
        Shipped { tracking_number: String },

        #[transition(from = Shipping, to = Delivered)]
        #[defer_in(InventoryReserved)]
        #[escalate_in(ReleasingStock, Refunding, Failed)]
        #[ignore_in(_)]
        ParcelDelivered,

        #[transition(from = Delivered, to = Completed)]
        Close,

        /// The current step timed out or failed for good, so it may or may not have happened.
        #[transition(from = PaymentPending, to = Refunding { cause: step_failed(event.reason) })]
        #[transition(from = [PaymentApproved, InventoryReserved, Shipping],
                     to = ReleasingStock { cause: step_failed(event.reason) })]
        StepFailed { reason: String },

        #[operator]
        #[transition(from = [Created, AwaitingApproval], to = Cancelled)]
        #[transition(from = PaymentPending, to = Refunding { cause: Cause::Cancelled })]
        #[transition(from = PaymentApproved, to = ReleasingStock { cause: Cause::Cancelled })]
        Cancel,

        #[operator]
        #[transition(from = ReleasingStock, to = Refunding)]
        #[ignore_in(_)]
        StockReleased,

        #[operator]
        #[transition(from = Refunding, to = InventoryFailed, guard = ran_out(state.cause))]
        #[transition(from = Refunding, to = Cancelled, guard = was_cancelled(state.cause))]
        #[transition(from = Refunding, to = Failed)]
        #[ignore_in(_)]
        Refunded,
    }

    /// The commands. One that is still unsent when its step is given up is withdrawn.
    #[derive(Clone, PartialEq)]
    pub enum Message {
        #[withdraw_on_exit]
        #[on_dead_letter(StepFailed { reason: error })]
        Charge { number: String, cents: u64 },

        #[withdraw_on_exit]
        #[on_dead_letter(StepFailed { reason: error })]
        ReserveStock { number: String, sku: String },

        #[withdraw_on_exit]
        #[on_dead_letter(StepFailed { reason: error })]
        Ship { number: String },

        /// Releases whatever is reserved under this number, which may be nothing.
        ReleaseStock { number: String },

        /// Gives back whatever was charged under this number, which may be nothing.
        Refund { number: String },

        #[unordered]
        SendReceipt { number: String, cents: u64 },
    }

    fn needs_no_approval(cents: &u64) -> Result<(), &'static str> {
        if *cents <= APPROVAL_LIMIT_CENTS { Ok(()) } else { Err("the amount needs approval") }
    }

    fn ran_out(cause: &Cause) -> Result<(), &'static str> {
        if *cause == Cause::OutOfStock { Ok(()) } else { Err("the stock did not run out") }
    }

    fn was_cancelled(cause: &Cause) -> Result<(), &'static str> {
        if *cause == Cause::Cancelled { Ok(()) } else { Err("nobody cancelled") }
    }

    fn step_failed(reason: &str) -> Cause {
        Cause::StepFailed(reason.to_owned())
    }

    fn charge(data: &Data, outbox: &mut Outbox<Message>) {
        outbox.push(Message::Charge { number: data.number.clone(), cents: data.cents });
    }

    fn reserve_stock(data: &Data, outbox: &mut Outbox<Message>) {
        outbox.push(Message::ReserveStock { number: data.number.clone(), sku: data.sku.clone() });
    }

    fn ship(data: &Data, outbox: &mut Outbox<Message>) {
        outbox.push(Message::Ship { number: data.number.clone() });
    }

    fn release_stock(data: &Data, outbox: &mut Outbox<Message>) {
        outbox.push(Message::ReleaseStock { number: data.number.clone() });
    }

    fn refund(data: &Data, outbox: &mut Outbox<Message>) {
        outbox.push(Message::Refund { number: data.number.clone() });
    }

    fn send_receipt(data: &Data, outbox: &mut Outbox<Message>) {
        outbox.push(Message::SendReceipt { number: data.number.clone(), cents: data.cents });
    }
}
