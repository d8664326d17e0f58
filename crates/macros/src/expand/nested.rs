//! The error for a field whose type cannot be stored.
//!
//! A macro cannot see which traits a type has, so it cannot keep serde's derives from each
//! reporting the one that they miss. What it can do is come first, and say what to write.

use std::collections::HashSet;

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Attribute, Result};

use super::Context;
use crate::stored::Serde;

/// With any of these serde options, a field's own type may need neither of serde's traits.
const DETOURS: [&str; 7] =
    ["with", "serialize_with", "deserialize_with", "from", "try_from", "into", "remote"];

pub fn require_stored(context: &Context<'_>) -> Result<TokenStream> {
    let declaration = context.declaration;
    let records = std::iter::once(&declaration.data)
        .chain(declaration.states.variants.iter().map(|it| &it.record))
        .chain(declaration.events.variants.iter().map(|it| &it.record))
        .chain(declaration.messages.variants.iter().map(|it| &it.record));

    let (mut types, mut seen) = (Vec::new(), HashSet::new());
    for record in records {
        for field in record.fields.iter().map(|field| &field.syntax) {
            let ty = field.ty.to_token_stream();
            let is_direct = !has_detour(&record.attrs)? && !has_detour(&field.attrs)?;
            if is_direct && !mentions_self(ty.clone()) && seen.insert(ty.to_string()) {
                types.push(ty);
            }
        }
    }
    Ok(quote!(const _: () = { #(__sw::stored::<#types>();)* };))
}

/// Another macro's attribute, such as `serde_as`, may be one too.
fn has_detour(attrs: &[Attribute]) -> Result<bool> {
    let is_known = |attr: &Attribute| {
        ["doc", "derive", "serde", "allow"].iter().any(|name| attr.path().is_ident(name))
    };
    let serde = Serde::read(attrs)?;
    Ok(!attrs.iter().all(is_known) || DETOURS.iter().any(|option| serde.has(option)))
}

/// Outside its own type, `Self` means nothing.
fn mentions_self(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(name) => name == "Self",
        TokenTree::Group(group) => mentions_self(group.stream()),
        _ => false,
    })
}
