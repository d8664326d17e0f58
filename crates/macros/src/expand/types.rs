//! The user's own types: `Data`, a struct for each state, `Event` and `Message`.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{Attribute, Result, Visibility};

use super::{Context, docs, tagged};
use crate::declaration::Record;
use crate::stored::Derives;

pub fn declare(context: &Context<'_>) -> Result<TokenStream> {
    let declaration = context.declaration;
    let mut tokens = structure(context, &declaration.data, &declaration.data.attrs, None)?;

    // The documentation of `enum State` is about no one state.
    let shared = declaration.states.attrs.iter().filter(|attr| !attr.path().is_ident("doc"));
    for (index, state) in declaration.states.variants.iter().enumerate() {
        let attrs: Vec<_> = shared.clone().chain(&state.record.attrs).cloned().collect();
        let docs = docs::state(context, index);
        tokens.extend(structure(context, &state.record, &attrs, Some(&docs))?);
    }

    tokens.extend(tagged::events(context)?);
    tokens.extend(tagged::messages(context)?);
    Ok(tokens)
}

/// The derive of `Debug`, or else an `impl` that masks sensitive fields.
///
/// `variants` holds the path of each in a pattern, and its record.
pub fn debug<'a>(
    derives: &Derives,
    name: &Ident,
    variants: impl Iterator<Item = (TokenStream, &'a Record)> + Clone,
) -> (Option<TokenStream>, Option<TokenStream>) {
    if !variants.clone().flat_map(|(_, record)| &record.fields).any(|field| field.sensitive) {
        let debug = &derives.debug;
        return (Some(quote!(#[derive(#debug)])), None);
    }
    let arms = variants.map(|(path, record)| {
        let (label, names) = (record.name(), record.fields.iter().map(|field| &field.ident));
        let variables = (0..record.fields.len()).map(|it| format_ident!("__{it}"));
        let fields = record.fields.iter().zip(variables.clone()).map(|(field, variable)| {
            let label = crate::names::plain(&field.ident);
            let value = if field.sensitive { quote!(&__sw::Redacted) } else { quote!(#variable) };
            quote!(.field(#label, #value))
        });
        quote!(#path { #(#names: #variables),* } => f.debug_struct(#label) #(#fields)* .finish(),)
    });
    let implementation = quote! {
        #[automatically_derived]
        impl ::core::fmt::Debug for #name {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                match self { #(#arms)* }
            }
        }
    };
    (None, Some(implementation))
}

/// The data, or with `state_docs` a state. A state is a braced struct even without fields, so
/// that one named `Ok` or `None` hides no value.
fn structure(
    context: &Context<'_>,
    record: &Record,
    attrs: &[Attribute],
    state_docs: Option<&str>,
) -> Result<TokenStream> {
    let derives = Derives::of(context.library, attrs)?;
    let Derives { others, serialize, deserialize, serde_crate, .. } = &derives;
    let name = &record.ident;
    let (debug, masked_debug) = debug(&derives, name, [(quote!(Self), record)].into_iter());
    let fields = record.fields.iter().map(|field| {
        let mut field = field.syntax.clone();
        if state_docs.is_some() {
            field.vis = Visibility::Public(syn::Token![pub](name.span()));
        }
        field
    });
    let is_unit = state_docs.is_none() && !record.braced && record.fields.is_empty();
    let body = quote_spanned!(name.span()=> { #(#fields),* });
    // serde would write a unit struct as `null`, so `struct Data;` gets braces and a constant.
    let unit = is_unit.then(|| {
        quote!(#[doc(hidden)] #[allow(non_upper_case_globals, dead_code)] pub const #name: #name = #name {};)
    });
    let docs = state_docs.into_iter();
    // So that errors which show where the struct is defined show the user's line.
    let head = quote_spanned!(name.span()=> pub struct #name);
    let (serde_derive, serde_impls) = if record.fields.is_empty() && !derives.mentions_serde {
        (None, Some(empty_object(name)))
    } else {
        (Some(quote!(#[derive(#serialize, #deserialize)] #serde_crate)), None)
    };
    Ok(quote! {
        #debug
        #serde_derive
        #(#others)*
        #(#[doc = #docs])*
        #head #body

        #unit #masked_debug #serde_impls
    })
}

/// serde's traits for a struct without fields. Most states are, and the derives are slow to check.
fn empty_object(name: &Ident) -> TokenStream {
    quote! {
        impl __sw::serde::Serialize for #name {
            fn serialize<__S: __sw::serde::Serializer>(&self, to: __S) -> __sw::Result<__S::Ok, __S::Error> {
                __sw::serde::Serialize::serialize(&__sw::NoFields {}, to)
            }
        }

        impl<'de> __sw::serde::Deserialize<'de> for #name {
            fn deserialize<__D: __sw::serde::Deserializer<'de>>(from: __D) -> __sw::Result<Self, __D::Error> {
                __sw::NoFields::read(from, Self {})
            }
        }
    }
}
