//! `Order<S>`: the struct, its constructors, and what it has in every state.

use proc_macro2::TokenStream;
use quote::quote;
use syn::Result;

use super::hook::{Scope, local};
use super::methods::effects;
use super::{Context, docs};
use crate::declaration::Root;

pub fn declare(context: &Context<'_>) -> Result<TokenStream> {
    let Context { instance, any, member, .. } = context;
    let (name, docs) = (instance.to_string(), docs::instance(context));
    let accessors = accessors(&quote!(self.body), &quote!(S::INDEX), context);
    let constructors = constructors(context)?;
    let foreign = format!("`{{Self}}` is not a state of `{instance}`");
    Ok(quote! {
        #[doc = #docs]
        pub struct #instance<S> {
            body: __sw::Body<#any>,
            state: S,
        }

        #[diagnostic::on_unimplemented(message = #foreign, label = "not a state of this workflow")]
        trait #member: __sw::StateFields<#any> + ::core::fmt::Debug + ::core::marker::Sized + 'static {
            const INDEX: usize;
            fn wrap(instance: #instance<Self>) -> #any;
            fn unwrap(any: #any) -> __sw::Result<#instance<Self>, #any>;
            fn step(instance: #instance<Self>, event: Event) -> __sw::Stepped<#any> {
                __sw::no_transition(instance, &event)
            }
        }

        #constructors

        impl<S: #member> #instance<S> {
            #accessors

            /// The fields of the state.
            #[must_use]
            pub fn state(&self) -> &S {
                &self.state
            }
        }

        impl<S: #member> __sw::Instance for #instance<S> {
            type Workflow = #any;
            const STATE: __sw::Option<usize> = __sw::Some(S::INDEX);
            fn into_any(self) -> #any {
                S::wrap(self)
            }
            fn from_any(any: #any) -> __sw::Result<Self, #any> {
                S::unwrap(any)
            }
            fn view(&self) -> __sw::View<'_, #any> {
                (&self.body, &self.state)
            }
            fn body_mut(&mut self, _: __sw::Seal) -> &mut __sw::Body<#any> {
                &mut self.body
            }
        }

        impl<S: #member> ::core::convert::From<#instance<S>> for #any {
            fn from(instance: #instance<S>) -> Self {
                S::wrap(instance)
            }
        }

        impl<S: ::core::fmt::Debug> ::core::fmt::Debug for #instance<S> {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                __sw::debug_instance(#name, &self.body, &self.state, f)
            }
        }

        fn __restore<S: #member + __sw::serde::Serialize + __sw::serde::de::DeserializeOwned>(
            restoring: __sw::Restoring<'_, #any>,
        ) -> __sw::Result<#any, __sw::Fault> {
            restoring.open().map(|(body, state)| S::wrap(#instance { body, state }))
        }
    })
}

/// The methods that an instance has whether or not its state is known.
pub fn accessors(body: &TokenStream, index: &TokenStream, context: &Context<'_>) -> TokenStream {
    let any = &context.any;
    quote! {
        /// The id.
        #[must_use]
        pub fn id(&self) -> Id {
            #body.id()
        }

        /// How many transitions the instance has had, saved or not.
        #[must_use]
        pub fn version(&self) -> u64 {
            #body.version()
        }

        /// What the instance carries in every state.
        #[must_use]
        pub fn data(&self) -> &Data {
            #body.data()
        }

        /// The name of the state, as it is stored.
        #[must_use]
        pub fn state_name(&self) -> &'static str {
            <#any as __sw::Workflow>::GRAPH.states[#index].variant.name
        }
    }
}

fn constructors(context: &Context<'_>) -> Result<TokenStream> {
    let Context { declaration, instance, table, .. } = context;
    let initial = declaration.state(table.initial);
    let reading =
        Scope::reading("`on_enter` of the initial state", &declaration.data, &initial.record);
    let on_enter =
        effects(&Scope { owns_state: true, changes: true, ..reading }, &initial.on_enter)?;
    let (data, state, outbox) = (local(Root::Data), local(Root::State), local(Root::Outbox));
    let initial = &initial.record.ident;
    Ok(quote! {
        impl #instance<#initial> {
            /// A new instance with a fresh id. It is stored when it is saved.
            #[must_use]
            pub fn new(data: Data) -> Self {
                Self::with_id(Id::generate(), data)
            }

            /// A new instance with an id that the caller chose.
            #[must_use]
            pub fn with_id(id: Id, data: Data) -> Self {
                let mut #state = #initial {};
                let body = __sw::Body::new(id, data, |#data, #outbox| { #on_enter });
                Self { body, state: #state }
            }
        }
    })
}
