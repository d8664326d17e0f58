//! Making, finding and listing names.

use std::fmt::Display;

use heck::ToUpperCamelCase;
use proc_macro2::{Ident, Span};
use syn::ext::IdentExt;
use syn::{Error, Result};

/// An identifier as people read it and as it is stored: without `r#`.
pub fn plain(ident: &Ident) -> String {
    ident.unraw().to_string()
}

/// The identifier with this text, raw if it is a keyword, or `None` if Rust has no such name.
pub fn identifier(text: &str, span: Span) -> Option<Ident> {
    let is_word = text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_alphanumeric() || c == '_');
    if !is_word || matches!(text, "_" | "self" | "Self" | "super" | "crate") {
        return None;
    }
    // syn does not know that the 2024 edition reserves `gen`.
    let ordinary = syn::parse_str::<Ident>(text).ok().filter(|_| text != "gen");
    let mut ident = ordinary.or_else(|| syn::parse_str(&format!("r#{text}")).ok())?;
    ident.set_span(span);
    Some(ident)
}

/// The name of a generated type: `prefix`, then `name` in upper camel case.
pub fn type_name(prefix: &str, name: &Ident) -> Result<Ident> {
    let text = format!("{prefix}{}", plain(name).to_upper_camel_case());
    identifier(&text, name.span())
        .ok_or_else(|| Error::new(name.span(), format!("no type can be named after `{name}`")))
}

/// The position of `name` among `known`. The error starts with `missing`, and offers a spelling.
pub fn find<'a>(
    name: &Ident,
    known: impl IntoIterator<Item = &'a Ident>,
    missing: impl FnOnce() -> String,
) -> Result<usize> {
    let (wanted, known) = (plain(name), known.into_iter().map(plain).collect::<Vec<_>>());
    (known.iter().position(|it| *it == wanted))
        .ok_or_else(|| Error::new(name.span(), missing() + &suggestion(&wanted, &known)))
}

/// The end of an error about an unknown name: the nearest known one, or all of them.
pub fn suggestion(wanted: &str, known: &[impl AsRef<str>]) -> String {
    let known = known.iter().map(AsRef::as_ref);
    match nearest(wanted, known.clone()) {
        Some(nearest) => format!("; did you mean `{nearest}`?"),
        None if known.len() == 0 => String::new(),
        None => format!("; expected {}", list(known, "or")),
    }
}

/// The known name that `wanted` is most likely a slip for.
pub fn nearest<'a>(wanted: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let wanted = wanted.to_lowercase();
    let distances = known.map(|it| (strsim::osa_distance(&wanted, &it.to_lowercase()), it));
    let (distance, nearest) = distances.min_by_key(|(distance, _)| *distance)?;
    (distance <= wanted.len().div_ceil(3)).then_some(nearest)
}

/// Names in backticks, as in "`A`, `B` or `C`".
pub fn list(names: impl IntoIterator<Item = impl Display>, conjunction: &str) -> String {
    let names: Vec<_> = names.into_iter().map(|name| format!("`{name}`")).collect();
    match names.split_last() {
        Some((last, rest)) if !rest.is_empty() => {
            format!("{} {conjunction} {last}", rest.join(", "))
        }
        _ => names.concat(),
    }
}
