//! A function for each reference field: `by_number("A-1")`.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::Context;
use crate::declaration::Role;
use crate::names::plain;

pub fn declare(context: &Context<'_>) -> TokenStream {
    let Context { library, declaration, any, .. } = context;
    let states = declaration.states.variants.iter().map(|state| &state.record);
    let events = declaration.events.variants.iter().map(|event| &event.record);
    let records = std::iter::once(&declaration.data).chain(states).chain(events);
    let fields = records.flat_map(|record| record.with_role(Role::Reference));
    let names: BTreeMap<_, _> = fields.map(|it| (plain(&it.ident), &it.json.name)).collect();
    let finder = |(field, stored): (String, _)| {
        let function = format_ident!("by_{field}");
        let docs = format!(" Addresses the instance that has, or has had, this `{field}`.");
        quote! {
            #[doc = #docs]
            #[allow(dead_code)]
            #[must_use]
            pub fn #function(value: impl ::core::fmt::Display) -> #library::Reference<#any> {
                #library::Reference::of_field(#stored, value)
            }
        }
    };
    names.into_iter().map(finder).collect()
}
