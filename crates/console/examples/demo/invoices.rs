//! Suppliers, validators and an ERP, all made up.

use statewise::{Envelope, Failure, Handled, Instance, Timestamp};

use crate::Fallible;
use crate::invoice::{AnyInvoice, Data, Event, Invoice, Message};
use crate::traffic::{Played, one_of, percent};

const SUPPLIERS: [&str; 5] =
    ["alder-paper", "fjord-logistics", "kiln-ceramics", "meridian-steel", "tern-packaging"];

impl Played for AnyInvoice {
    fn arrive(serial: u32, now: Timestamp) -> Fallible<Self> {
        let (number, cents) = (format!("INV-{serial}"), fastrand::u64(2_000..4_000_000));
        let iban = format!("XX00{:018}", fastrand::u64(..10_u64.pow(18)));
        Ok(Invoice::new(Data::new(&one_of(&SUPPLIERS), &number, cents, &iban, now)).into_any())
    }

    fn next(&self) -> Option<(Event, &'static str)> {
        let fails = percent(1);
        let reason = |text: &str| text.to_owned();
        let event = match self {
            Self::Received(_) if fails => Event::SyntaxFailed { reason: reason("no UNT segment") },
            Self::Received(_) => Event::SyntaxPassed,
            Self::SyntacticallyValid(it) if it.data().contrl_due.is_some() => return None,
            Self::SyntacticallyValid(_) if fails => {
                Event::SemanticsFailed { reason: reason("the lines do not add up to the total") }
            }
            Self::SyntacticallyValid(_) => Event::SemanticsPassed,
            Self::SemanticallyValid(_) if fails => {
                Event::RulesFailed { reason: reason("no purchase order matches") }
            }
            Self::SemanticallyValid(_) => Event::RulesPassed,
            Self::BusinessValid(_) if fails => {
                Event::DetailsMissing { reason: reason("the order has no cost centre") }
            }
            Self::BusinessValid(_) => Event::DetailsAdded,
            Self::Enriched(_) if fails => {
                Event::ErpUnreachable { reason: reason("connection timed out") }
            }
            Self::Enriched(_) => Event::SentToErp,
            Self::Routed(_) => return Some((Event::ErpAcknowledged, "erp")),
            Self::AckedByErp(_) if fails => {
                return Some((Event::ErpRefused { reason: reason("the period is closed") }, "erp"));
            }
            Self::AckedByErp(_) => return Some((Event::ErpBooked, "erp")),
            Self::Processed(_) => Event::Archive,
            _ => return None,
        };
        Some((event, "pipeline"))
    }
}

#[allow(clippy::unused_async, reason = "a handler is async, and a real one would wait")]
pub async fn send(envelope: Envelope<Message>) -> Handled<Event> {
    match envelope.message {
        _ if percent(1) => {
            Err(Failure::permanent("AS2 receipt: the partner's certificate has expired"))
        }
        _ if percent(8) => Err(Failure::transient("AS2 gateway: 503 Service Unavailable")),
        Message::Contrl { .. } => Ok(Some(Event::ContrlSent)),
        Message::Aperak { .. } => Ok(None),
    }
}
