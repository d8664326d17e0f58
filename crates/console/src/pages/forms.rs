//! The forms of an instance's actions. They fold, and work without the script.

use maud::{Markup, html};
use statewise::Workflow;
use statewise::graph::{Field, Graph, Variant};

use crate::actions::{Action, Input, Seen, input_name, inputs};
use crate::case::Case;
use crate::words;

/// The actions that an instance is open to as it stands. A guard may still refuse an event.
pub fn offered<W: Workflow>(case: &Case<W>) -> Vec<Action> {
    let status = &case.status;
    let events = (W::GRAPH.events.iter())
        .filter(|event| event.operator && status.allowed.contains(&event.variant.name))
        .map(|event| Action::Send(&event.variant));
    let review = match status.hold {
        None => Some(Action::Hold),
        // Resolving runs the events that have waited, which needs an instance.
        Some(_) => status.instance.is_ok().then_some(Action::Release),
    };
    events.chain(review).collect()
}

/// `refused` is what the operator had entered, if this very form was refused.
pub fn action<W: Workflow>(case: &Case<W>, action: Action, refused: Option<&Input>) -> Markup {
    let is_held = case.status.hold.is_some();
    let (title, effect) = match action {
        Action::Send(event) => {
            let resolves = if is_held { " This resolves the hold." } else { "" };
            let targets = targets(W::GRAPH, case.state_index(), event);
            (words::label(event.name), format!("{targets}{resolves}"))
        }
        Action::Release => {
            ("Resolve the hold".into(), "Lets it go on. Events that waited then run.".into())
        }
        _ => ("Place a hold".into(), "Stops events and deadlines until it is resolved.".into()),
    };
    html! {
        details.action name="action" open[refused.is_some()] data-action=(action.name()) {
            summary { strong { (title) } small { (effect) } }
            form method="post" {
                input type="hidden" name="action" value=(action.name());
                input type="hidden" name="seen" value=(Seen::of(&case.status));
                @if let Action::Send(event) = action {
                    @for field in inputs(event) { (control(field, refused)) }
                }
                (reason(refused))
                button.primary { (title) }
            }
        }
    }
}

pub fn reason(refused: Option<&Input>) -> Markup {
    html! {
        label.reason {
            span { "Why? " small { "Kept in the timeline, under your name" } }
            input name="reason" required autocomplete="off"
                value=[refused.map(|input| input.get("reason"))];
        }
    }
}

fn targets(graph: &Graph, state: Option<usize>, event: &Variant) -> String {
    let pair = state.zip(graph.event_index(event.name));
    let transitions =
        pair.into_iter().flat_map(|(state, event)| graph.transitions_of(state, event));
    let mut names: Vec<_> = transitions
        .filter_map(|it| Some(words::label(graph.states[it.to?].variant.name)))
        .collect();
    names.dedup();
    match &names[..] {
        [] => "Stays in this state.".to_owned(),
        names => format!("Leads to {}.", words::either(names)),
    }
}

/// The type's name only picks the control. The type itself judges the value.
fn control(field: &Field, refused: Option<&Input>) -> Markup {
    let name = input_name(field);
    let (value, required) = (refused.map_or("", |input| input.get(&name)), !field.optional);
    let kind = field.type_name.strip_prefix("Option<").and_then(|rest| rest.strip_suffix('>'));
    let kind = kind.unwrap_or(field.type_name);
    let hint = match kind {
        "String" | "bool" => "",
        "f32" | "f64" => "A number",
        "Timestamp" => "Such as 2027-03-01T09:00Z",
        _ if kind.strip_prefix(['u', 'i']).is_some_and(|bits| bits.parse::<u8>().is_ok()) => {
            "A whole number"
        }
        _ => &format!("{kind}, as text or JSON"),
    };
    html! {
        label {
            span { (words::label(field.name)) @if field.optional { " " small { "Optional" } } }
            @if kind == "bool" {
                select name=(name) required[required] {
                    @for (json, text) in [("", ""), ("true", "Yes"), ("false", "No")] {
                        option value=(json) selected[json == value] { (text) }
                    }
                }
            } @else {
                input name=(name) value=(value) placeholder=(hint) required[required]
                    autocomplete="off" spellcheck=[field.sensitive.then_some("false")];
            }
        }
    }
}
