//! The error for a transition that a state does not have.
//!
//! Rust's own would be "no method named `fulfil`". So every `Order<S>` dereferences to a type that
//! has the missing methods, under bounds that nothing meets and whose failure we get to word. Legal
//! calls never get that far, since a type's own methods come first.

use std::collections::BTreeMap;

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};

use super::Context;
use crate::check::Method;
use crate::names::{self, plain};

/// Up to this many pairs of a state and a method, each pair has its own wording. Past it the pairs
/// would slow every build, so all states share one, which cannot list what a state allows.
const MOST_PAIRS: usize = 500;

/// The methods of all states, by name.
type Namesakes<'a> = BTreeMap<String, Vec<&'a Method<'a>>>;

pub fn declare(context: &Context<'_>) -> TokenStream {
    let mut namesakes = Namesakes::new();
    for method in &context.table.methods {
        namesakes.entry(plain(&method.ident)).or_default().push(method);
    }
    let (instance, fallback) = (&context.instance, format_ident!("{}In", context.instance));
    let refusals: TokenStream = if context.state_indices().len() * namesakes.len() <= MOST_PAIRS {
        let of_state = |state| refusals(context, &fallback, &namesakes, Some(state));
        context.state_indices().map(of_state).collect()
    } else {
        refusals(context, &fallback, &namesakes, None)
    };
    quote! {
        const _: () = {
            #[doc(hidden)]
            pub struct #fallback<S>(::core::marker::PhantomData<fn() -> S>);

            #[doc(hidden)]
            impl<S> ::core::ops::Deref for #instance<S> {
                type Target = #fallback<S>;
                fn deref(&self) -> &Self::Target {
                    &#fallback(::core::marker::PhantomData)
                }
            }

            #refusals
        };
    }
}

/// The uncallable methods of one state, or of all.
fn refusals(
    context: &Context<'_>,
    fallback: &Ident,
    namesakes: &Namesakes<'_>,
    state: Option<usize>,
) -> TokenStream {
    let (generics, subject) = match state {
        Some(state) => (None, context.state(state).clone()),
        None => (Some(quote!(<S>)), format_ident!("S")),
    };
    let missing = namesakes.values().filter(|all| all.iter().all(|it| Some(it.state) != state));
    let refusal = |methods: &Vec<&Method<'_>>| {
        let first = methods.first()?;
        // The compiler shows where the bound is, so it is put on the declaration's `from`.
        let source = first.edges.first()?.from.ident.span();
        let (mut name, mut subject) = (first.ident.clone(), subject.clone());
        name.set_span(source);
        subject.set_span(source);
        let bound = format_ident!("can_{}", name);
        let clause = quote_spanned!(source=> #subject: #bound<__Next>);
        let arguments = context.declaration.event(first.event).record.fields.iter();
        let arguments = arguments.map(|_| quote!(_: impl ::core::marker::Sized));
        // Its result can be any type, so that what the caller does with it adds no error.
        let method = quote! {
            #[doc(hidden)]
            pub fn #name<__Next>(&self #(, #arguments)*) -> __Next where #clause {
                <#subject as #bound<__Next>>::NEVER
            }
        };
        let wording = wording(context, first, methods, state);
        // Without an `impl`, the compiler would advise writing one.
        let bound = quote! {
            #wording
            pub trait #bound<Next> { const NEVER: Next; }
            #[diagnostic::do_not_recommend]
            impl #bound<()> for () { const NEVER: () = (); }
        };
        Some((bound, method))
    };
    let (bounds, methods): (Vec<_>, Vec<_>) = missing.filter_map(refusal).unzip();
    quote! {
        const _: () = {
            #(#bounds)*
            impl #generics #fallback<#subject> { #(#methods)* }
        };
    }
}

fn wording(
    context: &Context<'_>,
    first: &Method<'_>,
    namesakes: &[&Method<'_>],
    state: Option<usize>,
) -> TokenStream {
    let name = plain(&first.ident);
    let here = state.map_or("{Self}".to_owned(), |state| plain(context.state(state)));
    let sources = names::list(namesakes.iter().map(|it| context.state(it.state)), "or");
    let message = format!("`{name}` is not allowed from `{here}`");
    let label = format!("allowed only from {sources}");
    let instead = state.map(|state| {
        let methods = context.table.methods_from(state).map(|method| &method.ident);
        match names::list(methods, "or") {
            none if none.is_empty() => format!("`{here}` is terminal: nothing follows it"),
            methods => format!("from `{here}` you can call {methods}"),
        }
    });
    let at_run_time = format!(
        "if the state is known only at run time, match on `{}`, or deliver `Event::{}`",
        context.any,
        context.declaration.event(first.event).record.ident,
    );
    let notes = instead.into_iter().chain([at_run_time]);
    quote!(#[diagnostic::on_unimplemented(message = #message, label = #label #(, note = #notes)*)])
}
