//! The declaration as the runtime's static `Graph`.

use std::fmt::Debug;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};

use super::Context;
use crate::check::Reply;
use crate::declaration::{Call, Deadline, Due, Field, JsonField, Options, Record, State};
use crate::names::plain;

pub fn literal(context: &Context<'_>) -> TokenStream {
    let Context { declaration, table, .. } = context;
    let Options { name, revision, otherwise } = &declaration.options;
    let (initial, oldest_revision, otherwise) =
        (table.initial, table.oldest_revision, case(otherwise));
    let data = declaration.data.fields.iter().map(field);
    let states = declaration.states.variants.iter().map(state);
    let events = declaration.events.variants.iter().map(|event| {
        let (variant, operator) = (variant(&event.record), event.operator);
        quote!(g::Event { variant: #variant, operator: #operator })
    });
    let messages = declaration.messages.variants.iter().map(|message| {
        let (variant, queueing) = (variant(&message.record), case(&message.queueing));
        quote!(g::Message { variant: #variant, queueing: g::Queueing::#queueing })
    });
    let transitions = transitions(context);
    let answers = table.answers.iter().map(|Reply { event, state, rule }| {
        let (answer, when) = (case(&rule.answer), option(rule.when.as_ref().map(Call::name)));
        quote!(g::DeclaredAnswer { event: #event, state: #state, answer: g::Answer::#answer, when: #when })
    });
    quote!({
        use __sw::{None, Some, graph as g};
        g::Graph {
            name: #name,
            revision: #revision,
            oldest_revision: #oldest_revision,
            data: &[#(#data),*],
            states: &[#(#states),*],
            initial: #initial,
            events: &[#(#events),*],
            messages: &[#(#messages),*],
            transitions: &[#(#transitions),*],
            answers: &[#(#answers),*],
            otherwise: g::Answer::#otherwise,
        }
    })
}

fn transitions(context: &Context<'_>) -> Vec<TokenStream> {
    let methods = context.table.methods.iter();
    let mut edges: Vec<_> =
        methods.flat_map(|it| it.edges.iter().map(move |edge| (edge, it))).collect();
    edges.sort_by_key(|(edge, _)| edge.index);
    let transitions = edges.into_iter().map(|(edge, method)| {
        let (event, from, to, method) = (edge.event, method.state, option(edge.to()), plain(&method.ident));
        let guard = option(edge.transition.guard.as_ref().map(Call::name));
        quote!(g::Transition { event: #event, from: #from, to: #to, method: #method, guard: #guard })
    });
    transitions.collect()
}

fn state(state: &State) -> TokenStream {
    let State { terminal, aborted, .. } = state;
    let variant = variant(&state.record);
    let undone_by = option(state.undo.as_ref().map(|undo| undo.state.index));
    let deadline = option(state.deadline.as_ref().map(deadline));
    quote!(g::State {
        variant: #variant,
        terminal: #terminal,
        aborted: #aborted,
        undone_by: #undone_by,
        deadline: #deadline,
    })
}

fn deadline(deadline: &Deadline) -> TokenStream {
    let (after, label) = match &deadline.due {
        Due::After { duration, label } => {
            let (seconds, nanoseconds) = (duration.as_secs(), duration.subsec_nanos());
            (quote!(Some(::core::time::Duration::new(#seconds, #nanoseconds))), label.clone())
        }
        Due::At(hook) => (quote!(None), hook.name()),
    };
    let event = option(deadline.event.as_ref().map(|event| event.variant.index));
    quote!(g::Deadline { after: #after, label: #label, event: #event })
}

fn variant(record: &Record) -> TokenStream {
    let (name, aliases, fields) = (record.name(), &record.aliases, record.fields.iter().map(field));
    quote!(g::Variant { name: #name, aliases: &[#(#aliases),*], fields: &[#(#fields),*] })
}

fn field(field: &Field) -> TokenStream {
    let Field { json: JsonField { name, aliases, optional, .. }, sensitive, .. } = field;
    let (type_name, role) = (spelling(&field.syntax.ty), case(&field.role));
    quote!(g::Field {
        name: #name,
        aliases: &[#(#aliases),*],
        type_name: #type_name,
        optional: #optional,
        sensitive: #sensitive,
        role: g::Role::#role,
    })
}

/// A type as rustfmt would write it. The compiler's spacing differs between its versions.
fn spelling(ty: &syn::Type) -> String {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let spaced = ty.to_token_stream().to_string().replace(',', ", ").replace(';', "; ");
    spaced.split_whitespace().fold(String::new(), |text, piece| {
        let apart =
            text.ends_with([',', ';']) || text.ends_with(is_word) && piece.starts_with(is_word);
        text + if apart { " " } else { "" } + piece
    })
}

/// The name of a variant of one of our enums, which the runtime's enum shares.
fn case(value: &impl Debug) -> Ident {
    Ident::new(&format!("{value:?}"), Span::call_site())
}

fn option(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or_else(|| quote!(None), |value| quote!(Some(#value)))
}
