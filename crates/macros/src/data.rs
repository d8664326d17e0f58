//! `#[statewise::data]`: the derives of a type that a workflow stores.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, Fields, Result};

use crate::stored::{Derives, FieldRules, Serde, prepare_field, refuse_cfg};

/// The field attributes that only a workflow's own types can have.
const OUTER_ONLY: [&str; 5] = ["reference", "scope", "sensitive", "now", "actor"];

pub fn expand(library: &TokenStream, arguments: &TokenStream, item: TokenStream) -> TokenStream {
    let Ok(mut item) = syn::parse2::<DeriveInput>(item.clone()) else {
        let error = Error::new_spanned(&item, "`#[statewise::data]` goes on a struct or an enum");
        return error.into_compile_error().into_iter().chain(item).collect();
    };
    // The type is emitted even beside an error, so that its uses add no more.
    let error = prepare(arguments, &mut item).err().map(Error::into_compile_error);
    if error.is_some() {
        strip(&mut item);
    }
    match Derives::of(library, &std::mem::take(&mut item.attrs)) {
        Ok(Derives { others, debug, serialize, deserialize, serde_crate, .. }) => {
            quote!(#error #[derive(#debug, #serialize, #deserialize)] #serde_crate #(#others)* #item)
        }
        Err(error) => error.into_compile_error(),
    }
}

fn prepare(arguments: &TokenStream, item: &mut DeriveInput) -> Result<()> {
    if !arguments.is_empty() {
        return Err(Error::new_spanned(arguments, "`#[statewise::data]` takes no arguments"));
    }
    let serde = Serde::read(&item.attrs)?;
    match &mut item.data {
        Data::Struct(data) => {
            // A transparent struct is its field, which has no name to leave out.
            let rules = serde.field_rules(None)?;
            prepare_fields(&mut data.fields, (!serde.has("transparent")).then_some(&rules))
        }
        Data::Enum(data) => data.variants.iter_mut().try_for_each(|variant| {
            refuse_cfg(&variant.attrs)?;
            let rules = Serde::read(&variant.attrs)?.field_rules(None)?;
            prepare_fields(&mut variant.fields, Some(&rules))
        }),
        Data::Union(data) => Err(Error::new(data.union_token.span, "a union cannot be stored")),
    }
}

fn prepare_fields(fields: &mut Fields, rules: Option<&FieldRules>) -> Result<()> {
    for field in fields {
        refuse_cfg(&field.attrs)?;
        if let Some(attr) = field.attrs.iter().find(|attr| is_outer_only(attr)) {
            let message = "this attribute has no effect in a nested type; put it on the field of \
                           the data, state, event or message that holds this value";
            return Err(Error::new_spanned(attr, message));
        }
        match (field.ident.clone(), rules) {
            (Some(ident), Some(rules)) => drop(prepare_field(&ident, field, rules, false)?),
            _ => drop(Serde::read(&field.attrs)?),
        }
    }
    Ok(())
}

/// Removes the attributes that could repeat an error.
fn strip(item: &mut DeriveInput) {
    let strip = |attrs: &mut Vec<syn::Attribute>| {
        attrs.retain(|attr| !attr.path().is_ident("serde") && !is_outer_only(attr));
    };
    strip(&mut item.attrs);
    match &mut item.data {
        Data::Struct(data) => data.fields.iter_mut().for_each(|field| strip(&mut field.attrs)),
        Data::Enum(data) => data.variants.iter_mut().for_each(|variant| {
            strip(&mut variant.attrs);
            variant.fields.iter_mut().for_each(|field| strip(&mut field.attrs));
        }),
        Data::Union(_) => {}
    }
}

fn is_outer_only(attr: &syn::Attribute) -> bool {
    OUTER_ONLY.iter().any(|name| attr.path().is_ident(name))
}
