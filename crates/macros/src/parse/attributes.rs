//! Taking our attributes off an item, and the grammar that they share.

use proc_macro2::{Ident, Span};
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::{Attribute, Error, Meta, Result, Token, bracketed, token};

use crate::names;

/// One of a fixed set of words.
pub struct Keyword {
    pub word: &'static str,
    pub span: Span,
}

impl Keyword {
    pub fn parse(input: ParseStream<'_>, words: &[&'static str]) -> Result<Self> {
        let expected = |_| input.error(format!("expected {}", names::list(words, "or")));
        let ident = input.call(Ident::parse_any).map_err(expected)?;
        let Some(word) = words.iter().find(|word| ident == word) else {
            let suggestion = names::suggestion(&ident.to_string(), words);
            return Err(Error::new(ident.span(), format!("unknown option `{ident}`{suggestion}")));
        };
        Ok(Self { word, span: ident.span() })
    }

    /// The `key =` of `key = value`.
    pub fn key(input: ParseStream<'_>, words: &[&'static str]) -> Result<Self> {
        let key = Self::parse(input, words)?;
        input.parse::<Token![=]>()?;
        Ok(key)
    }
}

pub fn set_once<T>(slot: &mut Option<T>, key: &Keyword, value: T) -> Result<()> {
    match slot.replace(value) {
        Some(_) => Err(Error::new(key.span, format!("`{}` is given twice", key.word))),
        None => Ok(()),
    }
}

/// Calls `each` for every member of a list with commas.
pub fn separated(
    input: ParseStream<'_>,
    mut each: impl FnMut(ParseStream<'_>) -> Result<()>,
) -> Result<()> {
    while !input.is_empty() {
        each(input)?;
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
    }
    Ok(())
}

/// Calls `each` for every argument of an attribute.
pub fn arguments(attr: &Attribute, each: impl FnMut(ParseStream<'_>) -> Result<()>) -> Result<()> {
    attr.parse_args_with(|input: ParseStream<'_>| separated(input, each))
}

/// The name of a state or an event. Elsewhere in Rust it would follow the name of its enum.
pub fn bare_name(input: ParseStream<'_>) -> Result<Ident> {
    let name: Ident = input.parse()?;
    if input.peek(Token![::]) {
        return Err(Error::new(name.span(), format!("write the name alone, without `{name}::`")));
    }
    Ok(name)
}

/// `A` or `[A, B]`.
pub fn one_or_more(input: ParseStream<'_>) -> Result<Vec<Ident>> {
    if !input.peek(token::Bracket) {
        return Ok(vec![bare_name(input)?]);
    }
    let list;
    bracketed!(list in input);
    Ok(list.parse_terminated(bare_name, Token![,])?.into_iter().collect())
}

/// Removes and parses every attribute with this name.
pub fn take_all<T>(
    attrs: &mut Vec<Attribute>,
    name: &str,
    mut parse: impl FnMut(&Attribute) -> Result<T>,
) -> Result<Vec<T>> {
    attrs.extract_if(.., |attr| attr.path().is_ident(name)).map(|attr| parse(&attr)).collect()
}

/// Removes and parses an attribute that may stand only once.
pub fn take_one<T>(
    attrs: &mut Vec<Attribute>,
    name: &str,
    parse: impl FnMut(&Attribute) -> Result<T>,
) -> Result<Option<T>> {
    match attrs.iter().filter(|attr| attr.path().is_ident(name)).nth(1) {
        Some(second) => Err(Error::new_spanned(second, format!("`#[{name}]` is given twice"))),
        None => Ok(take_all(attrs, name, parse)?.pop()),
    }
}

/// Removes an attribute that has no arguments, and says where it stood.
pub fn take_flag(attrs: &mut Vec<Attribute>, name: &str) -> Result<Option<Span>> {
    take_one(attrs, name, |attr| match &attr.meta {
        Meta::Path(path) => Ok(path.span()),
        _ => Err(Error::new_spanned(attr, format!("`#[{name}]` takes no arguments"))),
    })
}

/// Our attributes, and where each belongs.
const PLACES: [(&[&str], &str); 8] = [
    (&["initial", "terminal", "on_enter", "deadline", "undone_by"], "a state"),
    (&["invariant"], "a state or on `struct Data`"),
    (&["transition", "ignore_in", "defer_in", "escalate_in", "reject_in", "operator"], "an event"),
    (&["unordered", "withdraw_on_exit", "on_dead_letter"], "a message"),
    (&["alias"], "a state, an event or a message; a field takes `#[serde(alias = \"..\")]`"),
    (&["reference"], "a field of the data, a state or an event"),
    (&["scope"], "a field of `struct Data`"),
    (&["now", "actor"], "a field of an event"),
];

/// Refuses any of our attributes that is left after an item has taken its own, and misspellings
/// of the longer ones. Other attributes may belong to a derive.
pub fn refuse_leftovers(attrs: &[Attribute]) -> Result<()> {
    let ours = || PLACES.iter().flat_map(|(names, _)| names.iter().copied());
    for ident in attrs.iter().filter_map(|attr| attr.path().get_ident()) {
        let name = ident.to_string();
        if let Some((_, place)) = PLACES.iter().find(|(names, _)| names.contains(&name.as_str())) {
            return Err(Error::new(ident.span(), format!("`#[{name}]` goes on {place}")));
        }
        let is_slip = |known: &&str| known.len() > 6 && strsim::osa_distance(known, &name) == 1;
        if let Some(meant) = ours().chain(["sensitive"]).find(is_slip) {
            let message = format!("unknown attribute `{name}`; did you mean `{meant}`?");
            return Err(Error::new(ident.span(), message));
        }
    }
    Ok(())
}
