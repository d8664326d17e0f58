//! The declaration of the invoice workflow.

/// An EDI invoice, from its receipt to the archive.
///
/// No step can be skipped. Each check has an error state, in which the invoice waits until an
/// operator reprocesses or closes it.
#[statewise::workflow(name = "invoice")]
pub mod invoice {
    use std::time::Duration;

    use statewise::Timestamp;

    /// How long the supplier may wait for the CONTRL, which says whether we could read the invoice.
    const CONTRL_TIME: Duration = Duration::from_hours(24);

    /// What an invoice carries in every state.
    #[derive(Clone)]
    pub struct Data {
        /// Two suppliers may use the same invoice number.
        #[scope]
        pub supplier: String,
        /// The supplier's number for the invoice.
        #[reference]
        pub number: String,
        /// The amount to be paid.
        pub total_cents: u64,
        /// The account to be paid.
        #[sensitive]
        pub iban: String,
        /// When the CONTRL must have left. It is cleared when it has, not when it is queued.
        pub contrl_due: Option<Timestamp>,
        /// Whether the invoice went on without the details that enrichment adds.
        pub degraded: bool,
    }

    pub enum State {
        /// Nothing has been checked yet.
        #[initial]
        #[deadline(at = contrl_due(data))]
        Received,
        /// It can be read. It goes further once the supplier has been told so.
        #[deadline(at = contrl_due(data))]
        SyntacticallyValid,
        /// Its fields make sense.
        SemanticallyValid,
        /// It agrees with our orders and contracts.
        BusinessValid,
        /// It has the details that the ERP wants, such as the cost centre.
        Enriched,
        /// The ERP has been sent it.
        #[deadline("4h")]
        Routed,
        /// The ERP has it.
        AckedByErp,
        /// The ERP has booked it.
        Processed,
        /// It is kept for the auditors.
        #[terminal]
        Archived,

        /// It cannot be read.
        #[deadline(at = contrl_due(data))]
        SyntacticallyInvalid { reason: String },
        /// Its fields make no sense.
        #[on_enter(aperak(data, state.reason, outbox))]
        SemanticallyInvalid { reason: String },
        /// It breaks a business rule.
        #[on_enter(aperak(data, state.reason, outbox))]
        BusinessRejected { reason: String },
        /// Some details could not be looked up.
        EnrichmentFailed { reason: String },
        /// The ERP could not be reached.
        RoutingFailed { reason: String },
        /// The ERP will not book it.
        ErpRejected { reason: String },
        /// An operator gave it up, for the reason that stopped it.
        #[terminal(aborted)]
        Closed { reason: String },
    }

    /// The verdicts of the checks, the ERP's answers, and the operators' decisions.
    #[derive(Clone)]
    pub enum Event {
        #[transition(from = Received, to = SyntacticallyValid, action = contrl(data, true, outbox))]
        SyntaxPassed,
        #[transition(from = Received, to = SyntacticallyInvalid,
                     action = contrl(data, false, outbox))]
        SyntaxFailed { reason: String },
        /// The answer of the handler that sent the CONTRL.
        #[transition(from = [SyntacticallyValid, SyntacticallyInvalid], action = stop_clock(data))]
        #[ignore_in(_)]
        ContrlSent,

        #[transition(from = SyntacticallyValid, to = SemanticallyValid, guard = contrl_sent(data))]
        #[defer_in(SyntacticallyValid)]
        SemanticsPassed,
        #[transition(from = SyntacticallyValid, to = SemanticallyInvalid,
                     guard = contrl_sent(data))]
        #[defer_in(SyntacticallyValid)]
        SemanticsFailed { reason: String },

        #[transition(from = SemanticallyValid, to = BusinessValid)]
        #[defer_in(SyntacticallyValid)]
        RulesPassed,
        #[transition(from = SemanticallyValid, to = BusinessRejected)]
        #[defer_in(SyntacticallyValid)]
        RulesFailed { reason: String },

        #[transition(from = BusinessValid, to = Enriched)]
        DetailsAdded,
        #[transition(from = BusinessValid, to = EnrichmentFailed)]
        DetailsMissing { reason: String },

        #[transition(from = Enriched, to = Routed)]
        SentToErp,
        #[transition(from = Enriched, to = RoutingFailed)]
        ErpUnreachable { reason: String },

        /// The ERP may answer before we have recorded that we sent the invoice.
        #[transition(from = Routed, to = AckedByErp)]
        #[defer_in(Enriched)]
        #[ignore_in(Processed, Archived)]
        ErpAcknowledged,
        #[transition(from = AckedByErp, to = Processed)]
        #[defer_in(Enriched, Routed)]
        #[ignore_in(Archived)]
        #[escalate_in(ErpRejected, Closed)]
        ErpBooked,
        #[transition(from = [Routed, AckedByErp], to = ErpRejected)]
        #[defer_in(Enriched)]
        #[escalate_in(Processed, Archived)]
        ErpRefused { reason: String },

        #[transition(from = Processed, to = Archived)]
        Archive,

        /// Runs the step that failed again.
        #[operator]
        #[transition(from = SyntacticallyInvalid, to = Received, guard = contrl_sent(data),
                     action = start_clock(data, event.at))]
        #[transition(from = SemanticallyInvalid, to = SyntacticallyValid)]
        #[transition(from = BusinessRejected, to = SemanticallyValid)]
        #[transition(from = EnrichmentFailed, to = BusinessValid)]
        #[transition(from = [RoutingFailed, ErpRejected], to = Enriched)]
        Reprocess {
            #[now]
            at: Timestamp,
        },
        /// Goes on without the missing details.
        #[operator]
        #[transition(from = EnrichmentFailed, to = Enriched, action = degrade(data))]
        GoOnDegraded,
        /// Gives the invoice up.
        #[operator]
        #[transition(from = SyntacticallyInvalid, to = Closed, guard = contrl_sent(data))]
        #[transition(from = [SemanticallyInvalid, BusinessRejected, EnrichmentFailed,
                             RoutingFailed, ErpRejected], to = Closed)]
        Close,
    }

    /// What the supplier is told.
    #[derive(Clone, PartialEq)]
    pub enum Message {
        /// Says whether the invoice could be read.
        Contrl { supplier: String, number: String, accepted: bool },
        /// Says what is wrong with its content.
        Aperak { supplier: String, number: String, reason: String },
    }

    impl Data {
        /// The data of an invoice that was received at this time.
        pub fn new(supplier: &str, number: &str, cents: u64, iban: &str, at: Timestamp) -> Self {
            let mut data = Self {
                supplier: supplier.into(),
                number: number.into(),
                total_cents: cents,
                iban: iban.into(),
                contrl_due: None,
                degraded: false,
            };
            start_clock(&mut data, &at);
            data
        }
    }

    fn start_clock(data: &mut Data, received_at: &Timestamp) {
        data.contrl_due = Some(received_at.checked_add(CONTRL_TIME).unwrap_or(Timestamp::MAX));
    }

    fn stop_clock(data: &mut Data) {
        data.contrl_due = None;
    }

    fn contrl_due(data: &Data) -> Option<Timestamp> {
        data.contrl_due
    }

    fn contrl_sent(data: &Data) -> Result<(), &'static str> {
        if data.contrl_due.is_none() { Ok(()) } else { Err("the CONTRL has not been sent yet") }
    }

    fn degrade(data: &mut Data) {
        data.degraded = true;
    }

    fn contrl(data: &Data, accepted: bool, outbox: &mut Outbox<Message>) {
        let (supplier, number) = (data.supplier.clone(), data.number.clone());
        outbox.push(Message::Contrl { supplier, number, accepted });
    }

    fn aperak(data: &Data, reason: &str, outbox: &mut Outbox<Message>) {
        let (supplier, number) = (data.supplier.clone(), data.number.clone());
        outbox.push(Message::Aperak { supplier, number, reason: reason.into() });
    }
}
