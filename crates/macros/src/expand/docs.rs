//! The documentation that the declaration implies. Each line starts with a space, as `///` does.

use proc_macro2::TokenStream;
use quote::quote;

use super::Context;
use crate::check::{Edge, Method};
use crate::declaration::{Answer, Call, Deadline, Due, State};
use crate::names::{list, plain};

/// The tables on the module's page.
pub fn module(context: &Context<'_>) -> String {
    let Context { declaration, table, .. } = context;
    let mut lines = vec![String::new()];
    if !declaration.module.attrs.iter().any(|attr| attr.path().is_ident("doc")) {
        lines.extend([format!("The `{}` workflow.", declaration.options.name), String::new()]);
    }
    lines.extend(header("# Transitions", &["from", "event", "method", "to", "guard"]));
    for state in context.state_indices() {
        lines.extend(transitions(context, state, &format!("| `{}` ", context.state(state))));
    }
    if !table.answers.is_empty() {
        lines.push(String::new());
        lines.extend(header("# Events that cause no transition", &["event", "in", "is", "when"]));
    }
    for replies in table.answers.chunk_by(|one, next| std::ptr::eq(one.rule, next.rule)) {
        let (event, rule) = (&declaration.event(replies[0].event).record.ident, replies[0].rule);
        let states = list(replies.iter().map(|reply| context.state(reply.state)), "or");
        let (answer, when) = (participle(rule.answer), hook(rule.when.as_ref()));
        lines.push(format!("| `{event}` | {states} | {answer} | {when} |"));
    }
    let otherwise = participle(declaration.options.otherwise);
    lines.push(String::new());
    lines.push(format!("An event with neither a transition nor an answer is {otherwise}."));
    text(&lines)
}

pub fn instance(context: &Context<'_>) -> String {
    let (name, any) = (&context.declaration.options.name, &context.any);
    text(&[
        format!("An instance of the `{name}` workflow in state `S`."),
        String::new(),
        "Each state has only the methods of its own transitions. Where the state is known only at"
            .to_owned(),
        format!("run time, use [`{any}`]."),
    ])
}

/// What follows the user's own words on a state's page.
pub fn state(context: &Context<'_>, index: usize) -> String {
    let state = context.declaration.state(index);
    let mut lines = vec![String::new(), kind(context, state)];
    lines.extend(state.deadline.iter().map(deadline));
    lines.extend(state.undo.iter().map(|undo| format!("`{}` undoes it.", undo.state.ident)));
    let rows = transitions(context, index, "");
    if !rows.is_empty() {
        lines.push(String::new());
        lines.extend(header("# Transitions", &["event", "method", "to", "guard"]));
        lines.extend(rows);
    }
    text(&lines)
}

/// The event's own documentation, then what the method does with it.
pub fn method(context: &Context<'_>, method: &Method<'_>) -> TokenStream {
    let event = &context.declaration.event(method.event).record;
    let outcome = |edge: &Edge<'_>| {
        let verb = if edge.to().is_some() { "enters" } else { "stays in" };
        let guard = edge.transition.guard.as_ref().map(|it| format!(" if `{}` passes", it.name()));
        format!("{verb} `{}`{}", context.state(edge.target()), guard.unwrap_or_default())
    };
    let outcomes: Vec<_> = method.edges.iter().map(outcome).collect();
    let mut lines = vec![format!("Takes `{}`, and {}.", event.ident, outcomes.join(", or else "))];
    if method.can_refuse() {
        let errors = "Returns the reason and the untouched instance if no guard passes.";
        lines.extend(["", "# Errors", "", errors].map(str::to_owned));
    }
    let docs = text(&lines);
    quote!(#[doc = #docs])
}

fn transitions(context: &Context<'_>, state: usize, prefix: &str) -> Vec<String> {
    let row = |method: &Method<'_>, edge: &Edge<'_>| {
        let (event, name) = (&context.declaration.event(method.event).record.ident, &method.ident);
        let to = edge.to().map_or("stays".to_owned(), |to| format!("`{}`", context.state(to)));
        let guard = hook(edge.transition.guard.as_ref());
        format!("{prefix}| `{event}` | `{}` | {to} | {guard} |", plain(name))
    };
    let methods = context.table.methods_from(state);
    methods.flat_map(|method| method.edges.iter().map(move |edge| row(method, edge))).collect()
}

fn kind(context: &Context<'_>, state: &State) -> String {
    let kind = match state {
        State { initial: Some(_), .. } => "The initial state",
        State { aborted: true, .. } => "An aborted end",
        State { terminal: true, .. } => "A terminal state",
        _ => "A state",
    };
    format!("{kind} of [`{}`].", context.instance)
}

fn deadline(deadline: &Deadline) -> String {
    let when = match &deadline.due {
        Due::After { label, .. } => format!("After {label}"),
        Due::At(hook) => format!("At the time that `{}` computes", hook.name()),
    };
    match &deadline.event {
        Some(event) => format!("{when}, `{}` fires.", event.variant.ident),
        None => format!("{when}, an instance here is overdue."),
    }
}

fn participle(answer: Answer) -> &'static str {
    match answer {
        Answer::Ignore => "ignored",
        Answer::Defer => "deferred",
        Answer::Escalate => "escalated",
        Answer::EscalateWithoutHold => "escalated without a hold",
        Answer::Reject => "rejected",
    }
}

fn hook(call: Option<&Call>) -> String {
    call.map(|call| format!("`{}`", call.name())).unwrap_or_default()
}

fn header(title: &str, columns: &[&str]) -> [String; 4] {
    let rule = "| --- ".repeat(columns.len()) + "|";
    [title.to_owned(), String::new(), format!("| {} |", columns.join(" | ")), rule]
}

fn text(lines: &[String]) -> String {
    format!(" {}", lines.join("\n "))
}
