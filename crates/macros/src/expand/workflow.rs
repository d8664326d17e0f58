//! `impl Workflow for AnyOrder`. What a declaration does not use is left to the trait's defaults.

use std::collections::BTreeMap;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::Result;

use super::hook::{Scope, binding, local, with_bindings};
use super::states::{invariants, raised_event, references};
use super::{Context, graph};
use crate::declaration::{Argument, Construction, Field, Record, Role, Root, Subject, Value};

pub fn implement(context: &Context<'_>) -> Result<TokenStream> {
    let Context { any, member, .. } = context;
    let states: Vec<_> = context.state_indices().map(|it| context.state(it)).collect();
    let graph = graph::literal(context);
    let comparisons = comparisons(context);
    let (data_hooks, dead_letters) = (data_hooks(context)?, dead_letter_event(context)?);
    let event_references = event_references(context);
    let upgrades = Subject::ALL.map(|subject| upgrades(context, subject));
    let count = states.len();
    Ok(quote! {
        impl __sw::Workflow for #any {
            type Data = Data;
            type Event = Event;
            type Message = Message;

            const GRAPH: &'static __sw::graph::Graph = &#graph;

            fn step(self, event: Event) -> __sw::Stepped<Self> {
                match self { #(Self::#states(it) => #member::step(it, event),)* }
            }

            fn restore(restoring: __sw::Restoring<'_, Self>) -> __sw::Result<Self, __sw::Fault> {
                const OPEN: [__sw::Restore<#any>; #count] = [#(__restore::<#states>),*];
                OPEN[restoring.state()](restoring)
            }

            fn read_state<'de, __D: __sw::serde::Deserializer<'de>>(
                state: usize,
                source: __D,
            ) -> __sw::Result<(), __D::Error> {
                [#(__sw::skim::<#states, __D>),*][state](source)
            }

            #comparisons #data_hooks #event_references #dead_letters #(#upgrades)*
        }
    })
}

fn comparisons(context: &Context<'_>) -> TokenStream {
    let same = |ours, theirs| quote!((&__sw::Pair(#ours, #theirs)).same_value());
    let data = context
        .declaration
        .data
        .fields
        .iter()
        .map(|Field { ident, .. }| same(quote!(&ours.#ident), quote!(&theirs.#ident)));
    let events = context.declaration.events.variants.iter().filter_map(|event| {
        let compared = event.record.fields.iter().filter(|field| !field.is_stamped());
        let names: Vec<_> = compared.map(|field| &field.ident).collect();
        let side = |side| (0..names.len()).map(move |it| format_ident!("{side}_{it}"));
        let (variant, ours, theirs) = (&event.record.ident, side("ours"), side("theirs"));
        let fields = ours.clone().zip(theirs.clone()).map(|(a, b)| same(quote!(#a), quote!(#b)));
        (!names.is_empty()).then(|| {
            quote! {
                Event::#variant { #(#names: #ours,)* .. } => {
                    let Event::#variant { #(#names: #theirs,)* .. } = theirs else { return false };
                    #(#fields)&&*
                }
            }
        })
    });
    quote! {
        fn same_data(ours: &Data, theirs: &Data) -> bool {
            use __sw::{ByEq as _, ByJson as _};
            true #(&& #data)*
        }

        fn same_event(ours: &Event, theirs: &Event) -> bool {
            use __sw::{ByEq as _, ByJson as _};
            match ours { #(#events)* _ => __sw::Tagged::index(ours) == __sw::Tagged::index(theirs) }
        }
    }
}

fn data_hooks(context: &Context<'_>) -> Result<TokenStream> {
    let (declaration, data) = (context.declaration, local(Root::Data));
    let mut tokens = TokenStream::new();
    for (name, role) in [(quote!(data_references), Role::Reference), (quote!(scope), Role::Scope)] {
        let added = references(&data.to_token_stream(), &declaration.data, role);
        if !added.is_empty() {
            tokens.extend(quote!(fn #name(#data: &Data, found: &mut __sw::References) { #added }));
        }
    }
    let scope = Scope { data: Some(&declaration.data), ..Scope::of("an invariant of `Data`") };
    let checks = invariants(&scope, &declaration.invariants)?;
    if !checks.is_empty() {
        tokens.extend(quote! {
            fn invariant(#data: &Data) -> __sw::Result<(), __sw::Fault> { #checks __sw::Ok(()) }
        });
    }
    Ok(tokens)
}

fn event_references(context: &Context<'_>) -> Option<TokenStream> {
    let declaration = context.declaration;
    let arms = declaration.events.variants.iter().filter_map(|event| {
        let record = &event.record;
        let marked = record.with_role(Role::Reference).map(|field| (field, field));
        let targets = event.transitions.iter().filter_map(|transition| transition.to.as_ref());
        let filling = targets.flat_map(|to| {
            let filled = declaration.state(to.variant.index).record.with_role(Role::Reference);
            filled.filter_map(move |field| Some((field, filler(record, to, field)?)))
        });
        let found: BTreeMap<_, _> = (marked.chain(filling))
            .map(|(named, source)| ((&named.json.name, &source.json.name), binding(source)))
            .collect();
        let (names, values) = (found.keys().map(|(name, _)| name), found.values());
        let pattern = with_bindings(&declaration.events.ident, record);
        (!found.is_empty()).then(|| quote!(#pattern => { #(found.add(#names, #values);)* }))
    });
    let arms: Vec<_> = arms.collect();
    (!arms.is_empty()).then(|| {
        quote! {
            fn event_references(event: &Event, found: &mut __sw::References) {
                match event { #(#arms)* _ => {} }
            }
        }
    })
}

/// The field of an event whose value goes unchanged into a field of the target.
fn filler<'a>(event: &'a Record, to: &Construction, filled: &Field) -> Option<&'a Field> {
    match to.value_of(&filled.ident) {
        None => event.field(&filled.ident),
        Some(Value::Argument(Argument::Place(place)))
            if place.root == Root::Event && place.members.len() == 1 =>
        {
            event.field(place.field()?)
        }
        Some(_) => None,
    }
}

fn dead_letter_event(context: &Context<'_>) -> Result<Option<TokenStream>> {
    let messages = &context.declaration.messages;
    let arms = messages.variants.iter().filter_map(|message| {
        let scope = Scope { message: Some(&message.record), ..Scope::of("`on_dead_letter`") };
        let borrow = |field: &Field| binding(field).into_token_stream();
        let event = message.on_dead_letter.as_ref()?;
        let event = raised_event(context, &scope, event, (&message.record, &borrow));
        let pattern = with_bindings(&messages.ident, &message.record);
        Some(event.map(|event| quote!(#pattern => __sw::Some(#event),)))
    });
    let (arms, error) = (arms.collect::<Result<Vec<_>>>()?, local(Root::Error));
    Ok((!arms.is_empty()).then(|| {
        quote! {
            fn dead_letter_event(__message: &Message, #error: &str) -> __sw::Option<Event> {
                match __message { #(#arms)* _ => __sw::None }
            }
        }
    }))
}

fn upgrades(context: &Context<'_>, subject: Subject) -> Option<TokenStream> {
    let upgrades = context.declaration.upgrades.iter().filter(|it| it.subject == subject);
    let arms = upgrades.map(|upgrade| {
        let (from, function) = (upgrade.from, &upgrade.function);
        let draft = Ident::new("__draft", Span::call_site().located_at(function.span()));
        let call = quote::quote_spanned!(function.span()=> #function(#draft));
        quote!(#from => __sw::Upgraded::outcome(#call),)
    });
    let arms: Vec<_> = arms.collect();
    let name = Ident::new(subject.word(), Span::call_site());
    let draft = if subject == Subject::Instance { quote!(InstanceDraft) } else { quote!(Draft) };
    (!arms.is_empty()).then(|| {
        quote! {
            fn #name(__from: u32, __draft: &mut __sw::#draft) -> __sw::Result<(), __sw::String> {
                match __from { #(#arms)* _ => __sw::Ok(()) }
            }
        }
    })
}
