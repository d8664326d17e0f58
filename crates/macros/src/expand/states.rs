//! What the runtime asks of each state: its events, and the hooks that only read it.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Result};

use super::Context;
use super::hook::{Scope, binding, copy, local, with_bindings};
use super::methods::passes;
use crate::declaration::{Call, Construction, Due, Field, Record, Role, Root};

pub fn implement(context: &Context<'_>) -> Result<TokenStream> {
    context.state_indices().map(|index| state(context, index)).collect()
}

/// The statements that check invariants, in a function that returns `Result<(), Fault>`.
pub fn invariants(scope: &Scope<'_>, hooks: &[Call]) -> Result<TokenStream> {
    let check = |hook: &Call| {
        let (call, path) = (scope.call(hook)?, looked_at(scope, hook));
        Ok(quote!(__sw::Verdict::holds(#call, #path)?;))
    };
    hooks.iter().map(check).collect()
}

/// The statements that add the fields of `owner` with a role to the variable `found`.
pub fn references(owner: &TokenStream, record: &Record, role: Role) -> TokenStream {
    let add = |field: &Field| {
        let (name, ident) = (&field.json.name, &field.ident);
        quote!(found.add(#name, &#owner.#ident);)
    };
    record.with_role(role).map(add).collect()
}

/// Builds an event that no caller sends. `source` lends the fields for which no value is written.
pub fn raised_event(
    context: &Context<'_>,
    scope: &Scope<'_>,
    event: &Construction,
    source: (&Record, &dyn Fn(&Field) -> TokenStream),
) -> Result<TokenStream> {
    let record = &context.declaration.event(event.variant.index).record;
    let (name, (source, borrow)) = (&event.variant.ident, source);
    let is_stamped = |field| record.field(field).is_some_and(Field::is_stamped);
    if let Some((field, _)) = event.fields.iter().find(|(field, _)| is_stamped(field)) {
        return Err(Error::new(field.span(), format!("the store fills `{field}`; leave it out")));
    }
    let fields = scope.fields(event, record, |field| match source.field(&field.ident) {
        _ if field.is_stamped() => Ok(quote!(::core::default::Default::default())),
        Some(lent) => Ok(copy(&borrow(lent), lent.syntax.ty.span())),
        None => {
            let (field, source) = (&field.ident, &source.ident);
            let message = format!(
                "nothing fills `{field}` of `{name}`: `{source}` has no field of that name; write \
                 `{name} {{ {field}: .. }}`"
            );
            Err(Error::new(name.span(), message))
        }
    })?;
    Ok(quote!(Event::#name #fields))
}

fn state(context: &Context<'_>, index: usize) -> Result<TokenStream> {
    let Context { instance, any, member, .. } = context;
    let name = context.state(index);
    let step = step(context, index);
    let hooks = [guard(context, index)?, condition(context, index)?, checks(context, index)?];
    let deadline = deadline(context, index)?;
    Ok(quote! {
        impl #member for #name {
            const INDEX: usize = #index;
            fn wrap(instance: #instance<Self>) -> #any {
                #any::#name(instance)
            }
            fn unwrap(any: #any) -> __sw::Result<#instance<Self>, #any> {
                if let #any::#name(it) = any { __sw::Ok(it) } else { __sw::Err(any) }
            }
            #step
        }

        impl __sw::StateFields<#any> for #name {
            fn index(&self) -> usize {
                #index
            }
            fn encode(&self) -> __sw::Result<__sw::String, __sw::Unstorable> {
                __sw::encode_state(self)
            }
            #(#hooks)*
            #deadline
        }
    })
}

/// Hands an event to its typed method.
fn step(context: &Context<'_>, index: usize) -> Option<TokenStream> {
    let Context { declaration, instance, any, table, .. } = context;
    let arms = table.methods_from(index).map(|method| {
        let event = &declaration.event(method.event).record;
        let pattern = with_bindings(&declaration.events.ident, event);
        let (name, arguments) = (&method.ident, event.fields.iter().map(binding));
        let erase = if method.can_refuse() { quote!(tried) } else { quote!(taken) };
        quote!(#pattern => __sw::#erase(__instance.#name(#(#arguments),*)),)
    });
    let arms: Vec<_> = arms.collect();
    (!arms.is_empty()).then(|| {
        quote! {
            fn step(__instance: #instance<Self>, __event: Event) -> __sw::Stepped<#any> {
                match __event { #(#arms)* _ => __sw::no_transition(__instance, &__event) }
            }
        }
    })
}

fn guard(context: &Context<'_>, index: usize) -> Result<Option<TokenStream>> {
    let Context { declaration, table, .. } = context;
    let arms = table.methods_from(index).filter(|method| method.can_refuse()).map(|method| {
        let (pattern, scope) = on_event(context, "a guard", index, method.event);
        let guards = method.edges.iter().filter_map(|edge| edge.transition.guard.as_ref());
        let guards = guards.map(|guard| passes(&scope, guard)).collect::<Result<Vec<_>>>()?;
        Ok(quote!(#pattern => #(#guards)||*,))
    });
    let arms = arms.collect::<Result<Vec<_>>>()?;
    let (data, state, events) = (local(Root::Data), local(Root::State), &declaration.events.ident);
    Ok((!arms.is_empty()).then(|| {
        quote! {
            fn guard(&self, #data: &Data, __event: &#events) -> __sw::Result<(), __sw::String> {
                let (#state, mut __reasons) = (self, __sw::Reasons::default());
                let passed = match __event { #(#arms)* _ => true };
                __reasons.unless(passed)
            }
        }
    }))
}

fn condition(context: &Context<'_>, index: usize) -> Result<Option<TokenStream>> {
    let replies = context.table.answers.iter().enumerate().filter(|(_, it)| it.state == index);
    let arms = replies.filter_map(|(position, reply)| {
        let (pattern, scope) = on_event(context, "a condition", index, reply.event);
        let call = scope.call(reply.rule.when.as_ref()?);
        Some(call.map(|call| quote!((#position, #pattern) => __sw::Condition::is_met(#call),)))
    });
    let arms = arms.collect::<Result<Vec<_>>>()?;
    let (data, state) = (local(Root::Data), local(Root::State));
    Ok((!arms.is_empty()).then(|| {
        quote! {
            fn condition(&self, __answer: usize, #data: &Data, __event: &Event) -> bool {
                let #state = self;
                match (__answer, __event) { #(#arms)* _ => true }
            }
        }
    }))
}

/// The pattern that borrows an event's fields, and the scope of a hook under it.
fn on_event<'a>(
    context: &Context<'a>,
    purpose: &'static str,
    state: usize,
    event: usize,
) -> (TokenStream, Scope<'a>) {
    let declaration = context.declaration;
    let event = &declaration.event(event).record;
    let reading = Scope::reading(purpose, &declaration.data, &declaration.state(state).record);
    (with_bindings(&declaration.events.ident, event), Scope { event: Some(event), ..reading })
}

/// The invariants and the references.
fn checks(context: &Context<'_>, index: usize) -> Result<Option<TokenStream>> {
    let declared = context.declaration.state(index);
    let (data, state) = (local(Root::Data), local(Root::State));
    let scope = Scope::reading("an invariant", &context.declaration.data, &declared.record);
    let invariants = invariants(&scope, &declared.invariants)?;
    let invariants = (!invariants.is_empty()).then(|| {
        quote! {
            fn invariant(&self, #data: &Data) -> __sw::Result<(), __sw::Fault> {
                let #state = self;
                #invariants
                __sw::Ok(())
            }
        }
    });
    let references = references(&quote!(self), &declared.record, Role::Reference);
    let references = (!references.is_empty())
        .then(|| quote!(fn references(&self, found: &mut __sw::References) { #references }));
    Ok(Some(quote!(#invariants #references)))
}

fn deadline(context: &Context<'_>, index: usize) -> Result<TokenStream> {
    let declared = context.declaration.state(index);
    let mut tokens = TokenStream::new();
    let Some(deadline) = &declared.deadline else { return Ok(tokens) };
    let (data, state) = (local(Root::Data), local(Root::State));
    let scope = Scope::reading("a deadline", &context.declaration.data, &declared.record);
    if let Due::At(hook) = &deadline.due {
        let call = scope.call(hook)?;
        tokens.extend(quote! {
            fn deadline(&self, #data: &Data) -> __sw::Option<__sw::Timestamp> {
                let #state = self;
                __sw::Instant::instant(#call)
            }
        });
    }
    if let Some(event) = &deadline.event {
        let borrow = |Field { ident, .. }: &Field| quote_spanned!(ident.span()=> &#state.#ident);
        let event = raised_event(context, &scope, event, (&declared.record, &borrow))?;
        tokens.extend(quote! {
            fn deadline_event(&self, #data: &Data) -> __sw::Option<Event> {
                let #state = self;
                __sw::Some(#event)
            }
        });
    }
    Ok(tokens)
}

/// The path in JSON of the most specific thing that an invariant is handed.
fn looked_at(scope: &Scope<'_>, hook: &Call) -> String {
    let place = hook.places().find(|it| it.field().is_some()).or_else(|| hook.places().last());
    let Some(place) = place else { return Root::Data.word().to_owned() };
    let field = scope.record(place.root).zip(place.field()).and_then(|(it, name)| it.field(name));
    let nested = place.members.iter().skip(1).map(|member| member.to_token_stream().to_string());
    let segments = field.map(|field| field.json.name.clone()).into_iter().chain(nested);
    segments.fold(place.root.word().to_owned(), |path, segment| format!("{path}.{segment}"))
}
