//! Messages that have not gone out.

use maud::{Markup, html};
use statewise::{Letter, Workflow};

use super::forms;
use super::parts::{self, Tone};
use crate::actions::{Input, Seen, SeenLetter, Settlement};
use crate::case::Case;
use crate::masking::Payload;
use crate::words;

/// How many of an instance's messages are shown. The first are the ones that matter.
pub const SHOWN: usize = 10;

/// One message on its instance's page, with a form if it is dead and the visitor may act.
pub fn letter<W: Workflow>(
    case: &Case<W>,
    letter: &Letter<W>,
    may_act: bool,
    refused: Option<&Input>,
) -> Markup {
    let (tone, standing) = match letter {
        Letter { withdrawn: true, .. } => (Tone::Quiet, "Withdrawn"),
        Letter { dead_at: Some(_), .. } => (Tone::Bad, "Dead letter"),
        Letter { due_at: None, .. } => (Tone::Quiet, "Behind another"),
        Letter { attempts: 1.., error: Some(_), .. } => (Tone::Late, "Failing"),
        _ => (Tone::Active, "Queued"),
    };
    html! {
        li.letter {
            header { strong { (words::label(&letter.name)) } (parts::badge(tone, standing)) }
            p.muted {
                "Emitted " (parts::time(letter.created_at))
                @if letter.attempts > 0 {
                    " · " (words::count(letter.attempts.into(), "attempt"))
                    @if let Some(due) = letter.due_at { " · next " (parts::exact_time(due)) }
                }
            }
            (contents(case, letter))
            @if let Some(seen) = SeenLetter::of(&case.status, letter).filter(|_| may_act) {
                form method="post" {
                    input type="hidden" name="seen" value=(Seen::of(&case.status));
                    input type="hidden" name="letter" value=(seen);
                    (forms::reason(refused.filter(|input| is_ticked(input, letter))))
                    (buttons(!letter.passed))
                }
            }
        }
    }
}

/// The latest error and the payload.
pub fn contents<W: Workflow>(case: &Case<W>, letter: &Letter<W>) -> Markup {
    let payload = case.mask.value(&Payload::of_letter(letter)).untagged();
    html! {
        @if let Some(error) = &letter.error { p.detail.bad { (case.mask.text(error)) } }
        @if letter.passed {
            p.muted { "The workflow has moved on without it, so it can only be discarded." }
        }
        @if !payload.is_empty() { details.payload { summary { "Message" } (payload) } }
    }
}

pub fn buttons(can_retry: bool) -> Markup {
    html! {
        .buttons {
            @if can_retry {
                button.primary name="action" value=(Settlement::Retry.name()) { "Retry" }
            }
            button.danger name="action" value=(Settlement::Discard.name()) { "Discard" }
        }
    }
}

/// Whether a form was about this message, in whichever condition the message was then.
pub fn is_ticked<W>(input: &Input, letter: &Letter<W>) -> bool {
    input
        .all("letter")
        .filter_map(|it| it.parse().ok())
        .any(|it: SeenLetter| it.letter == letter.id)
}
