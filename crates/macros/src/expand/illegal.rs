//! The error for a transition that a state does not have.
//!
//! Rust's own would be "no method named `fulfil`". So every `Order<S>` dereferences to a type that
//! has each method, under a bound that no state meets and whose failure we get to word. Legal
//! calls never get that far, since a type's own methods come first.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};

use super::Context;
use crate::check::Method;
use crate::names::{self, plain};

pub fn declare(context: &Context<'_>) -> TokenStream {
    let Context { instance, table, .. } = context;
    let mut namesakes = Vec::<Vec<&Method<'_>>>::new();
    let mut positions = std::collections::HashMap::new();
    for method in &table.methods {
        let position = *positions.entry(plain(&method.ident)).or_insert(namesakes.len());
        namesakes.resize_with(positions.len(), Vec::new);
        namesakes[position].push(method);
    }
    let (bounds, methods): (Vec<_>, Vec<_>) =
        namesakes.iter().filter_map(|methods| refusal(context, methods)).unzip();
    let fallback = format_ident!("{instance}In");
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

            #(#bounds)*

            impl<S> #fallback<S> { #(#methods)* }
        };
    }
}

/// The bound and the uncallable method for the methods that share one name.
fn refusal(context: &Context<'_>, methods: &[&Method<'_>]) -> Option<(TokenStream, TokenStream)> {
    let first = methods.first()?;
    let (name, word) = (&first.ident, plain(&first.ident));
    let sources = names::list(methods.iter().map(|it| context.state(it.state)), "or");
    let message = format!("`{word}` is not allowed from `{{Self}}`");
    let label = format!("`{word}` is allowed only from {sources}");
    let note = format!(
        "if the state is known only at run time, match on `{}`, or deliver `Event::{}`",
        context.any,
        context.declaration.event(first.event).record.ident,
    );

    // The compiler shows where the bound is, so it is put on the declaration's `from`.
    let source = first.edges.first()?.from.ident.span();
    let bound = Ident::new(&format!("can_{word}"), source);
    let clause = quote_spanned!(source=> S: #bound);
    let arguments = context.declaration.event(first.event).record.fields.iter();
    let arguments = arguments.map(|_| quote!(_: impl ::core::marker::Sized));
    Some((
        quote! {
            #[diagnostic::on_unimplemented(message = #message, label = #label, note = #note)]
            pub trait #bound {
                type Next;
                const NEVER: Self::Next;
            }
        },
        quote! {
            #[doc(hidden)]
            pub fn #name(&self #(, #arguments)*) -> S::Next where #clause {
                S::NEVER
            }
        },
    ))
}
