//! The enums of instances whose state is known only at run time: `AnyOrder`, and the targets
//! among which a method's guards choose.

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::instance::accessors;
use super::{Context, generated};
use crate::check::Choice;

pub fn declare(context: &Context<'_>) -> TokenStream {
    let Context { instance, any, .. } = context;
    let docs = format!(" An instance in any state. Matching on it gives the typed [`{instance}`].");
    let conversions = quote! {
        fn into_any(self) -> Self {
            self
        }
        fn from_any(any: Self) -> __sw::Result<Self, Self> {
            __sw::Ok(any)
        }
    };
    let states: Vec<_> = context.state_indices().collect();
    let mut tokens = enumeration(context, any, &docs, &states, &conversions);
    tokens.extend(context.table.choices.iter().map(|it| choice(context, it)));
    tokens
}

fn choice(context: &Context<'_>, choice: &Choice) -> TokenStream {
    let (any, name) = (&context.any, generated(&choice.ident));
    let docs = format!(" Where `{}` led. Save it as it is, or match on it.", choice.method);
    let states: Vec<_> = choice.states.iter().map(|&it| context.state(it)).collect();
    let conversions = quote! {
        fn into_any(self) -> #any {
            match self { #(Self::#states(it) => #any::#states(it),)* }
        }
        fn from_any(any: #any) -> __sw::Result<Self, #any> {
            match any {
                #(#any::#states(it) => __sw::Ok(Self::#states(it)),)*
                other => __sw::Err(other),
            }
        }
    };
    let enumeration = enumeration(context, &name, &docs, &choice.states, &conversions);
    quote! {
        #enumeration

        impl ::core::convert::From<#name> for #any {
            fn from(choice: #name) -> Self {
                __sw::Instance::into_any(choice)
            }
        }
    }
}

fn enumeration(
    context: &Context<'_>,
    name: &Ident,
    docs: &str,
    states: &[usize],
    conversions: &TokenStream,
) -> TokenStream {
    let Context { instance, any, .. } = context;
    let states: Vec<_> = states.iter().map(|&it| context.state(it)).collect();
    let variant_docs = states.iter().map(|state| format!(" In state `{state}`."));
    let view = quote!(__sw::Instance::view(self));
    let accessors = accessors(&quote!(#view.0), &quote!(#view.1.index()), context);
    quote! {
        #[doc = #docs]
        pub enum #name {
            #(#[doc = #variant_docs] #states(#instance<#states>),)*
        }

        impl #name { #accessors }

        impl __sw::Instance for #name {
            type Workflow = #any;
            const STATE: __sw::Option<usize> = __sw::None;
            #conversions
            fn view(&self) -> __sw::View<'_, #any> {
                match self { #(Self::#states(it) => (&it.body, &it.state),)* }
            }
            fn body_mut(&mut self, _: __sw::Seal) -> &mut __sw::Body<#any> {
                match self { #(Self::#states(it) => &mut it.body,)* }
            }
        }

        impl ::core::fmt::Debug for #name {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                let instance: &dyn ::core::fmt::Debug = match self { #(Self::#states(it) => it,)* };
                ::core::fmt::Debug::fmt(instance, f)
            }
        }
    }
}
