//! The ready-made order workflow, declared as a user would.

#[allow(clippy::trivially_copy_pass_by_ref, clippy::ref_option, reason = "hooks take references")]
mod rules;
mod values;

/// An order that is sent to a fulfilment provider.
///
/// Each request to the provider has an attempt number, which its answers repeat, so that a late
/// answer to one attempt never settles another.
///
/// ```
/// use statewise::order::{Data, Order};
///
/// let data = Data::new("A-1001", "customer-7", "EUR", [("MUG", 2, 1250)])?;
/// let order = Order::new(data).submit().accept(1, "op-1".into())?;
/// let order = order.fulfil(1, "op-1".into(), "TRACK-9".into())?;
/// assert_eq!(order.state().tracking_number, "TRACK-9");
/// assert_eq!(order.data().items.total(), 2500);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[statewise::workflow(name = "order")]
pub mod order {
    use super::rules::{
        answers_request, ask_provider, attempts_left, confirms, count_attempt, is_current,
        is_earlier, is_same, is_same_if_any, not_reserved, set, settles_operation, tell_provider,
        within_limit,
    };
    pub use super::values::{Currency, InvalidOrder, LineItem, LineItems};

    /// How many requests the provider may get for one order.
    pub const MAX_ATTEMPTS: u8 = 3;

    /// What an order carries in every state.
    #[derive(Clone, PartialEq, Eq)]
    #[invariant(within_limit(data.attempts))]
    pub struct Data {
        /// The number by which people know the order.
        #[reference]
        pub number: String,
        /// Who ordered.
        #[sensitive]
        pub customer: String,
        /// The currency of the prices.
        pub currency: Currency,
        /// What was ordered.
        pub items: LineItems,
        /// How many requests the provider has been sent. The last is the current attempt.
        pub attempts: u8,
        /// Whether the warehouse holds stock for the order.
        pub stock_reserved: bool,
    }

    #[derive(Clone, PartialEq, Eq)]
    pub enum State {
        /// The provider has not been asked yet.
        #[initial]
        Created,

        /// A request is on its way to the provider, or waits for its answer.
        #[on_enter(ask_provider(data, outbox))]
        #[deadline("5m")]
        Submitting,

        /// The provider is working on the order.
        #[deadline("3d")]
        Submitted {
            /// The provider's id for the work.
            #[reference]
            operation_id: String,
        },

        /// The last attempt came to nothing. The order can be retried or cancelled.
        #[deadline("7d", event = CancelRequested)]
        Failed {
            /// What the provider said.
            reason: String,
            /// The provider's id for the work, if it had accepted the request.
            operation_id: Option<String>,
        },

        /// The provider has shipped the order.
        #[terminal]
        Fulfilled {
            /// The provider's id for the work.
            operation_id: String,
            /// The carrier's number for the parcel.
            tracking_number: String,
        },

        /// The order was given up.
        #[terminal]
        #[on_enter(tell_provider(data, outbox))]
        Cancelled,
    }

    /// What can happen to an order.
    #[derive(Clone, PartialEq, Eq)]
    pub enum Event {
        /// The warehouse has set stock aside. After a cancellation, someone must release it.
        #[transition(from = [Created, Submitting, Submitted], method = reserve_stock,
                     action = set(data.stock_reserved, true))]
        #[ignore_in(Fulfilled)]
        #[escalate_in(Cancelled, hold = false)]
        StockReserved,

        /// The warehouse no longer holds stock for the order.
        #[transition(from = [Created, Failed], method = release_stock,
                     action = set(data.stock_reserved, false))]
        #[ignore_in(Cancelled)]
        StockReleased,

        /// The order is to be sent to the provider.
        #[transition(from = Created, to = Submitting, method = submit,
                     action = count_attempt(data))]
        SubmitRequested,

        /// The request has left for the provider.
        #[transition(from = Submitting, method = mark_published)]
        #[ignore_in(Submitted, Fulfilled, Failed, Cancelled)]
        RequestPublished,

        /// The provider has taken the request on.
        #[transition(from = Submitting, to = Submitted, method = accept,
                     guard = answers_request(data, event.attempt))]
        #[ignore_in(Submitting, Submitted, Fulfilled, Failed,
                    when = is_earlier(data, event.attempt))]
        #[ignore_in(Submitted, Fulfilled, when = is_same(state.operation_id, event.operation_id))]
        #[ignore_in(Failed, when = is_same_if_any(state.operation_id, event.operation_id))]
        #[escalate_in(Submitted, Fulfilled, Failed, Cancelled)]
        ProviderAccepted {
            /// The attempt that this answers.
            attempt: u8,
            /// The provider's id for the work.
            operation_id: String,
        },

        /// The provider will not take the request on.
        #[transition(from = Submitting, to = Failed { operation_id: None }, method = reject,
                     guard = answers_request(data, event.attempt))]
        #[ignore_in(Submitting, Submitted, Fulfilled, when = is_earlier(data, event.attempt))]
        #[ignore_in(Failed, Cancelled)]
        #[escalate_in(Submitted, Fulfilled)]
        ProviderRejected {
            /// The attempt that this answers.
            attempt: u8,
            /// Why not.
            reason: String,
        },

        /// The provider has shipped the order. If that was an attempt which we had given up, the
        /// customer may get two parcels, so a person must look.
        #[transition(from = Submitted, to = Fulfilled, method = fulfil,
                     guard = settles_operation(data, state, event.attempt, event.operation_id))]
        #[defer_in(Submitting, when = is_current(data, event.attempt))]
        #[escalate_in(Submitting, Submitted, when = is_earlier(data, event.attempt))]
        #[ignore_in(Fulfilled, when = confirms(state, event.operation_id, event.tracking_number))]
        #[escalate_in(Fulfilled, Failed, Cancelled)]
        ProviderFulfilled {
            /// The attempt that this answers.
            attempt: u8,
            /// The provider's id for the work.
            operation_id: String,
            /// The carrier's number for the parcel.
            tracking_number: String,
        },

        /// The provider could not finish what it had taken on.
        #[transition(from = Submitted, to = Failed { operation_id: event.operation_id },
                     method = fail,
                     guard = settles_operation(data, state, event.attempt, event.operation_id))]
        #[defer_in(Submitting, when = is_current(data, event.attempt))]
        #[ignore_in(Submitting, Submitted, Fulfilled, when = is_earlier(data, event.attempt))]
        #[ignore_in(Failed, Cancelled)]
        #[escalate_in(Fulfilled)]
        ProviderFailed {
            /// The attempt that this answers.
            attempt: u8,
            /// The provider's id for the work.
            operation_id: String,
            /// What went wrong.
            reason: String,
        },

        /// A failed order is to be sent again, as a new attempt.
        #[operator]
        #[transition(from = Failed, to = Submitting, method = retry,
                     guard = attempts_left(data), action = count_attempt(data))]
        RetryRequested,

        /// The order is to be given up.
        #[operator]
        #[transition(from = [Created, Submitting, Submitted, Failed], to = Cancelled,
                     method = cancel, guard = not_reserved(data))]
        CancelRequested,
    }

    /// What the provider is told.
    #[derive(Clone, PartialEq, Eq)]
    pub enum Message {
        /// Asks it to fulfil the order.
        SubmitToProvider {
            /// The order's number.
            number: String,
            /// Which request this is, counted from 1. Every answer must repeat it.
            attempt: u8,
            /// The currency of the prices.
            currency: Currency,
            /// What to ship.
            items: LineItems,
        },

        /// Withdraws the order, if the provider was ever asked.
        CancelAtProvider {
            /// The order's number.
            number: String,
            /// The last request that was sent.
            attempt: u8,
        },
    }

    impl Data {
        /// The data of a new order. Each item is an SKU, a quantity and a unit price in the
        /// currency's minor unit.
        ///
        /// # Errors
        ///
        /// Refuses a malformed currency, an order without items, a quantity of zero and a total
        /// that overflows.
        pub fn new(
            number: impl Into<String>,
            customer: impl Into<String>,
            currency: &str,
            items: impl IntoIterator<Item = (impl Into<String>, u32, u64)>,
        ) -> Result<Self, InvalidOrder> {
            let item = |(sku, quantity, unit_price)| LineItem::new(sku, quantity, unit_price);
            Ok(Self {
                number: number.into(),
                customer: customer.into(),
                currency: currency.parse()?,
                items: items.into_iter().map(item).collect::<Result<Vec<_>, _>>()?.try_into()?,
                attempts: 0,
                stock_reserved: false,
            })
        }
    }
}
