//! Names that would mean two things.

use std::collections::HashMap;

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Error, Item, Result};

use super::Choice;
use crate::declaration::{Declaration, Record};
use crate::names::plain;

/// Refuses two states, events or messages that the runtime could not tell apart.
pub fn among_variants(declaration: &Declaration) -> Result<()> {
    distinct(declaration.states.variants.iter().map(|it| &it.record))?;
    distinct(declaration.events.variants.iter().map(|it| &it.record))?;
    distinct(declaration.messages.variants.iter().map(|it| &it.record))
}

/// Refuses a type of the module whose name the expansion needs for another.
pub fn among_types(declaration: &Declaration, choices: &[Choice]) -> Result<()> {
    let fixed = ["Data", "Event", "Message", "Id", "Outbox"];
    let mut taken: HashMap<_, _> =
        fixed.iter().map(|name| ((*name).to_owned(), "a type that every workflow has")).collect();
    let mut claim = |ident: &Ident, purpose| match taken.insert(plain(ident), purpose) {
        Some(first) => {
            let message = format!("`{ident}` cannot name {purpose}: it already names {first}");
            Err(Error::new(ident.span(), message))
        }
        None => Ok(()),
    };
    claim(&declaration.instance, "the instance type, which is named after the module")?;
    claim(&declaration.any, "the enum of an instance in any state")?;
    for choice in choices {
        claim(&choice.ident, "the enum of a method's targets")?;
    }
    for state in &declaration.states.variants {
        claim(&state.record.ident, "a state")?;
    }
    let items = declaration.module.content.iter().flat_map(|(_, items)| items);
    for ident in items.filter_map(type_declared_by) {
        if let Some(first) = taken.get(&plain(ident)) {
            let message = format!("`{ident}` cannot name this type: it already names {first}");
            return Err(Error::new(ident.span(), message));
        }
    }
    declaration.states.variants.iter().try_for_each(|state| refuse_holding_itself(&state.record))
}

fn distinct<'a>(records: impl Iterator<Item = &'a Record>) -> Result<()> {
    let mut seen = HashMap::new();
    for record in records {
        let aliases = record.aliases.iter().map(|alias| (alias.value(), alias.span()));
        for (name, span) in [(record.name(), record.ident.span())].into_iter().chain(aliases) {
            let message = match seen.insert(folded(&name), name.clone()) {
                None => continue,
                Some(first) if first == name => format!("the name `{name}` is used twice"),
                Some(first) => format!(
                    "`{name}` cannot be told from `{first}`: names are matched without regard to \
                     letter case and separators"
                ),
            };
            return Err(Error::new(span, message));
        }
    }
    Ok(())
}

/// What `Variant::answers_to` compares at run time.
fn folded(name: &str) -> String {
    let letters = name.chars().filter(|&c| !c.is_whitespace() && !"_-.".contains(c));
    letters.flat_map(char::to_lowercase).collect()
}

pub fn type_declared_by(item: &Item) -> Option<&Ident> {
    match item {
        Item::Struct(item) => Some(&item.ident),
        Item::Enum(item) => Some(&item.ident),
        Item::Type(item) => Some(&item.ident),
        _ => None,
    }
}

/// In `Payment { payment: Payment }`, the field's type would be the state.
fn refuse_holding_itself(state: &Record) -> Result<()> {
    let mut types = state.fields.iter().map(|field| field.syntax.ty.to_token_stream());
    types.find_map(|ty| unqualified(ty, &state.ident)).map_or(Ok(()), |name| {
        let message = format!(
            "in this module `{name}` is the state; write the path of the type that you mean, such \
             as `super::{name}`"
        );
        Err(Error::new(name.span(), message))
    })
}

fn unqualified(tokens: TokenStream, name: &Ident) -> Option<Ident> {
    let mut after_colon = false;
    tokens.into_iter().find_map(|token| {
        let is_colon = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == ':');
        let qualified = std::mem::replace(&mut after_colon, is_colon);
        match token {
            TokenTree::Ident(ident) if ident == *name && !qualified => Some(ident),
            TokenTree::Group(group) => unqualified(group.stream(), name),
            _ => None,
        }
    })
}
