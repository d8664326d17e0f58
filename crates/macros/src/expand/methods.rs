//! The transitions, as methods of each `Order<S>`. No other code moves an instance.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Result};

use super::hook::{Scope, binding, copy, from_child, local, with_bindings};
use super::{Context, docs, generated};
use crate::check::{Edge, Method, Returns};
use crate::declaration::{Call, Construction, Field, Role, Root};

pub fn implement(context: &Context<'_>) -> Result<TokenStream> {
    let blocks = context.state_indices().map(|index| {
        let (instance, state) = (&context.instance, context.state(index));
        let methods = context.table.methods_from(index).map(|it| method(context, it));
        let methods = methods.collect::<Result<Vec<_>>>()?;
        Ok((!methods.is_empty()).then(|| quote!(impl #instance<#state> { #(#methods)* })))
    });
    blocks.filter_map(Result::transpose).collect()
}

/// Whether a guard passes. If not, its reason is added to the variable `__reasons`.
pub fn passes(scope: &Scope<'_>, guard: &Call) -> Result<TokenStream> {
    let call = scope.call(guard)?;
    Ok(quote!(__sw::Verdict::passes(#call, &mut __reasons)))
}

/// Runs hooks that may change things.
pub fn effects<'a>(
    scope: &Scope<'_>,
    hooks: impl IntoIterator<Item = &'a Call>,
) -> Result<TokenStream> {
    let run = |hook| scope.call(hook).map(|call| quote!(__sw::Effect::done(#call);));
    hooks.into_iter().map(run).collect()
}

fn method(context: &Context<'_>, method: &Method<'_>) -> Result<TokenStream> {
    let Context { declaration, instance, table, .. } = context;
    let event = &declaration.event(method.event).record;
    let source = &declaration.state(method.state).record;
    let reading = Scope::reading("a guard", &declaration.data, source);
    let scope = Scope { event: Some(event), owns_event: true, ..reading };

    let (next, choice) = match method.returns {
        Returns::State(state) => {
            let state = context.state(state);
            (quote!(#instance<#state>), None)
        }
        Returns::Choice(choice) => {
            let choice = generated(&table.choices[choice].ident);
            (choice.to_token_stream(), Some(choice))
        }
    };
    let can_refuse = method.can_refuse();
    let mut body = TokenStream::new();
    if method.edges.iter().any(|edge| edge.transition.guard.is_some()) {
        let (data, state) = (local(Root::Data), local(Root::State));
        body.extend(quote! {
            let (#data, #state) = (self.body.data(), &self.state);
            let mut __reasons = __sw::Reasons::default();
        });
    }
    for edge in &method.edges {
        let mut taken = step(context, edge)?;
        if let Some(choice) = &choice {
            let target = context.state(edge.target());
            taken = quote!(#choice::#target({ #taken }));
        }
        if can_refuse {
            taken = quote!(__sw::Ok({ #taken }));
        }
        body.extend(match &edge.transition.guard {
            Some(guard) => {
                let passes = passes(&scope, guard)?;
                quote!(if #passes { return { #taken }; })
            }
            None => taken,
        });
    }

    let (name, docs) = (&method.ident, docs::method(context, method));
    let parameters = event.fields.iter().map(|field| {
        let (name, ty) = (binding(field), from_child(field.syntax.ty.to_token_stream()));
        quote!(#name: #ty)
    });
    let (returns, refusal) = if can_refuse {
        (quote!(__sw::Result<#next, __sw::Refused<Self>>), Some(quote!(__reasons.refuse(self))))
    } else {
        (next, None)
    };
    Ok(quote! {
        #docs
        #[must_use = "a transition is stored only when its result is saved"]
        #[inline]
        pub fn #name(self #(, #parameters)*) -> #returns { #body #refusal }
    })
}

/// What happens once the guard has passed: action, target, `on_enter`, record.
fn step(context: &Context<'_>, edge: &Edge<'_>) -> Result<TokenStream> {
    let Context { declaration, instance, .. } = context;
    let (data, state, outbox) = (local(Root::Data), local(Root::State), local(Root::Outbox));
    let event = &declaration.event(edge.event).record;
    let source = &declaration.state(edge.from.index).record;
    let (action, to) = (&edge.transition.action, &edge.transition.to);
    let scope = Scope {
        event: Some(event),
        owns_state: true,
        owns_event: true,
        changes: true,
        ..Scope::reading("an action", &declaration.data, source)
    };

    let mut hooks = effects(&scope, action)?;
    let mut uses_parts = action.is_some();
    if let Some(to) = to {
        let target = declaration.state(to.variant.index);
        let filling = Scope { purpose: "a state's field", changes: false, ..scope };
        let fields = filling.fields(to, &target.record, |it| carried(context, edge, to, it))?;
        let entering = Scope { purpose: "`on_enter`", state: Some(&target.record), ..scope };
        let (name, on_enter) = (&to.variant.ident, effects(&entering, &target.on_enter)?);
        hooks.extend(quote!(let mut #state = #name #fields; #on_enter));
        uses_parts |= !to.fields.is_empty() || !target.on_enter.is_empty();
    }
    let parts = uses_parts.then(|| quote!(let (#data, #outbox) = __body.parts();));

    // An action that is handed the state can overwrite a reference without leaving.
    let changes_state = action.iter().flat_map(Call::places).any(|it| it.root == Root::State);
    let has_references = source.with_role(Role::Reference).next().is_some();
    let leaving = (has_references && (to.is_some() || changes_state))
        .then(|| quote!(__body.leaving(&#state);));

    let (index, event) = (edge.index, with_bindings(&declaration.events.ident, event));
    Ok(quote! {
        let Self { body: mut __body, state: mut #state } = self;
        #leaving #parts #hooks
        __body.record(#index, #event);
        #instance { body: __body, state: #state }
    })
}

/// Fills a field of the target by name: from the event, or else from the state that is left.
fn carried(
    context: &Context<'_>,
    edge: &Edge<'_>,
    to: &Construction,
    field: &Field,
) -> Result<TokenStream> {
    let event = &context.declaration.event(edge.event).record;
    let source = &context.declaration.state(edge.from.index).record;
    if let Some(given) = event.field(&field.ident) {
        // The event keeps its own value, for the history.
        let (span, mut variable) = (given.syntax.ty.span(), binding(given));
        variable.set_span(variable.span().located_at(span));
        return Ok(copy(&quote_spanned!(span=> &#variable), span));
    }
    if let Some(kept) = source.field(&field.ident) {
        let (mut state, name) = (local(Root::State), &kept.ident);
        state.set_span(state.span().located_at(name.span()));
        return Ok(quote_spanned!(name.span()=> #state.#name));
    }
    let (name, target) = (&field.ident, &to.variant.ident);
    let message = format!(
        "nothing fills `{name}` of `{target}`: neither `{}` nor `{}` has a field of that name; add \
         one, or write `to = {target} {{ {name}: .. }}`",
        event.ident, source.ident,
    );
    Err(Error::new(target.span(), message))
}
