//! Telling the operator what came of an action.

use axum::http::StatusCode;
use maud::{Markup, html};
use statewise::EntryKind;

use super::icons::Icon;
use super::parts::{Tone, banner};
use crate::actions::{Input, Refusal, Report};
use crate::masking::Mask;
use crate::problem::Problem;
use crate::words::count;

/// What led to a page.
pub enum Notice {
    /// A visit, perhaps straight after an action.
    Report(Report),
    Refused(Input, Refusal),
}

impl Notice {
    pub fn status(&self) -> StatusCode {
        match self {
            Self::Report(_) => StatusCode::OK,
            Self::Refused(_, refusal) => refusal.status(),
        }
    }

    pub fn problem(&self) -> Option<Problem> {
        match self {
            Self::Refused(_, Refusal::Problem(problem)) => Some(*problem),
            _ => None,
        }
    }

    /// The form that was refused.
    pub fn input(&self) -> Option<&Input> {
        match self {
            Self::Report(_) => None,
            Self::Refused(input, _) => Some(input),
        }
    }

    /// `is_kept` says whether the refused form is still on the page, with the operator's input.
    pub fn show(&self, mask: &Mask, is_kept: bool) -> Markup {
        let (input, refusal) = match self {
            Self::Report(report) => return done(*report).unwrap_or_default(),
            Self::Refused(input, refusal) => (input, refusal),
        };
        let (headline, advice) = match refusal {
            Refusal::Changed => (
                "Nothing was done",
                "This has changed since your page was drawn. Here it is as it is now.".to_owned(),
            ),
            Refusal::Invalid(why) => ("Nothing was done", mask.text(why)),
            Refusal::Problem(problem) => (problem.explain().1, problem.explain().2.to_owned()),
        };
        let content = html! {
            strong { (headline) }
            p { (advice) }
            @if !is_kept {
                @for text in input.typed() { blockquote aria-label="What you wrote" { (text) } }
            }
        };
        // With the focus, it is on the screen and is read out.
        html! { div role="alert" tabindex="-1" autofocus { (banner(Tone::Bad, Icon::Alert, &content)) } }
    }
}

fn done(Report { done, settled, skipped, more }: Report) -> Option<Markup> {
    let letters = count(settled, "dead letter");
    let (tone, text) = match done? {
        EntryKind::Applied => (Tone::Good, "The event was applied."),
        EntryKind::Held => (Tone::Good, "The hold is in place."),
        EntryKind::Released => (Tone::Good, "The hold is resolved."),
        EntryKind::Retried => (Tone::Good, &*format!("Queued {letters} again.")),
        EntryKind::Discarded => (Tone::Good, &*format!("Discarded {letters}.")),
        EntryKind::Deferred => (Tone::Late, "The event is early. It is stored until it applies."),
        EntryKind::Escalated => (Tone::Late, "The event contradicts the state, and was escalated."),
        EntryKind::Ignored | EntryKind::Duplicate => (Tone::Late, "The event changed nothing."),
        _ => return None,
    };
    let content = html! {
        strong { (text) }
        @if skipped > 0 {
            p { "Passed over " (count(skipped, "other")) ", which had changed or cannot be retried." }
        }
        @if more { p { "That is as many as one request takes. Do it again for the rest." } }
    };
    let icon = if tone == Tone::Good { Icon::Check } else { Icon::Alert };
    Some(html! { div role="status" { (banner(tone, icon, &content)) } })
}
