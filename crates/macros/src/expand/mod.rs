//! From a checked declaration to code.
//!
//! The user's types stay in the user's module. Whatever can make or change an instance goes into
//! a private child module, whose private fields not even the declaring module can reach.

mod any;
mod docs;
mod finders;
mod graph;
mod hook;
mod illegal;
mod instance;
mod methods;
mod nested;
mod states;
mod stub;
mod tagged;
mod types;
mod workflow;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Item, Result, parse_quote};

use crate::check::Table;
use crate::declaration::Declaration;
pub use stub::stub;

/// What every part of the expansion reads.
struct Context<'a> {
    library: &'a TokenStream,
    declaration: &'a Declaration,
    table: &'a Table<'a>,
    /// `Order`.
    instance: Ident,
    /// `AnyOrder`.
    any: Ident,
    /// The private trait of the workflow's states.
    member: Ident,
}

pub fn module(
    library: &TokenStream,
    declaration: &Declaration,
    table: &Table<'_>,
) -> Result<TokenStream> {
    let any = generated(&declaration.any);
    let instance = generated(&declaration.instance);
    let member = format_ident!("StateOf{instance}");
    let context = Context { library, declaration, table, instance, any, member };
    let Context { instance, any, .. } = &context;

    let nested = nested::require_stored(&context)?;
    let types = types::declare(&context)?;
    let finders = finders::declare(&context);
    let sealed = [
        instance::declare(&context)?,
        methods::implement(&context)?,
        states::implement(&context)?,
        any::declare(&context),
        workflow::implement(&context)?,
        illegal::declare(&context),
    ];
    let choices = table.choices.iter().map(|choice| generated(&choice.ident));
    let id_docs = format!(" The id of an instance of `{}`.", declaration.options.name);
    let added = quote! {
        use #library::__private as __sw;
        #[allow(unused_imports, clippy::wildcard_imports)]
        use #library::__private::prelude::*;

        #[allow(unused_imports)]
        pub use self::__statewise::{#instance, #any #(, #choices)*};

        #[doc = #id_docs]
        #[allow(dead_code)]
        pub type Id = #library::Id<#any>;

        #nested
        #types
        #finders

        #[allow(unused, private_bounds, non_camel_case_types, non_snake_case)]
        #[allow(clippy::all, clippy::pedantic, clippy::nursery)]
        mod __statewise {
            use super::*;
            #(#sealed)*
        }
    };

    let mut module = declaration.module.clone();
    let table_docs = docs::module(&context);
    module.attrs.push(parse_quote!(#[doc = #table_docs]));
    if let Some(docs) = module.attrs.last_mut() {
        // An inner attribute comes after all of the user's own documentation.
        docs.style = syn::AttrStyle::Inner(<syn::Token![!]>::default());
    }
    // Hooks take everything by reference.
    module
        .attrs
        .push(parse_quote!(#[allow(clippy::trivially_copy_pass_by_ref, clippy::ref_option)]));
    // A declaration must be inline, so one with a file to itself is `mod job` in `job.rs`.
    module.attrs.push(parse_quote!(#[allow(clippy::module_inception)]));
    if let Some((_, items)) = &mut module.content {
        items.push(Item::Verbatim(added));
    }
    Ok(quote!(#module))
}

impl Context<'_> {
    /// The struct of a state.
    fn state(&self, index: usize) -> &Ident {
        &self.declaration.state(index).record.ident
    }

    fn state_indices(&self) -> std::ops::Range<usize> {
        0..self.declaration.states.variants.len()
    }
}

/// The name as the macro's own token, so that lints do not take generated code for the user's.
fn generated(name: &Ident) -> Ident {
    let mut name = name.clone();
    name.set_span(Span::call_site());
    name
}
