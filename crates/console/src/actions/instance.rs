//! Acting on one instance: sending an event, placing a hold, resolving one.

use statewise::graph::{Graph, Variant};
use statewise::{EntryKind, Outcome, Resolution, Status, Workflow};

use super::{Input, Refusal, Report, Seen, Settlement, event, settle};
use crate::problem::Problem;
use crate::visit::Visit;

#[derive(Debug, Clone, Copy)]
pub enum Action {
    /// Sends this event. On a held instance it resolves the hold too.
    Send(&'static Variant),
    Hold,
    Release,
    Settle(Settlement),
}

impl Action {
    /// What a form calls it.
    pub fn name(self) -> String {
        match self {
            Self::Send(event) => format!("send.{}", event.name),
            Self::Hold => "hold".to_owned(),
            Self::Release => "release".to_owned(),
            Self::Settle(settlement) => settlement.name().to_owned(),
        }
    }

    /// The action that a form asks for. No name leads to an event that is closed to operators.
    pub fn of(graph: &'static Graph, input: &Input) -> Result<Self, Problem> {
        let events = graph.events.iter().filter(|it| it.operator).map(|it| Self::Send(&it.variant));
        (events.chain([Self::Hold, Self::Release]).chain(Settlement::ALL.map(Self::Settle)))
            .find(|action| action.name() == input.get("action"))
            .ok_or(Problem::Malformed)
    }
}

/// The store checks what the operator saw in the same write, so nothing can slip in between.
pub async fn perform<W: Workflow>(
    visit: &Visit,
    status: &Status<W>,
    action: Action,
    input: &Input,
) -> Result<Report, Refusal> {
    let (store, id, actor) = (visit.store(), status.id, &*visit.access.name);
    let (Seen { version, hold }, reason) = (input.get("seen").parse()?, input.reason()?);
    let resolve = async |resolution, hold| {
        store.resolve(id, resolution, actor, reason).version(version).hold(hold).await?;
        Ok(Report::of(EntryKind::Released))
    };
    match (action, hold) {
        (Action::Send(variant), None) => {
            let delivery = store.deliver(id, event::parse::<W::Event>(variant, input)?);
            match delivery.actor(actor).reason(reason).version(version).unless_held().await? {
                Outcome::Rejected { reason, .. } => Err(reason.into()),
                outcome => Ok(Report::of(outcome.kind())),
            }
        }
        (Action::Send(variant), Some(hold)) => {
            resolve(Resolution::Apply(event::parse(variant, input)?), hold).await
        }
        (Action::Release, Some(hold)) => resolve(Resolution::Dismiss, hold).await,
        (Action::Hold, None) => {
            store.hold(id, actor, reason).version(version).await?;
            Ok(Report::of(EntryKind::Held))
        }
        (Action::Settle(settlement), _) => settle::<W>(visit, settlement, input).await,
        (Action::Release, None) | (Action::Hold, Some(_)) => Err(Problem::Malformed.into()),
    }
}
