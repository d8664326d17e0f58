//! From the module's syntax to a [`Declaration`].

mod attributes;
mod event;
mod hook;
mod message;
mod record;
mod state;
mod upgrade;

use proc_macro2::{Ident, Span, TokenStream};
use syn::parse::Parser;
use syn::{
    Attribute, Error, Generics, Item, ItemEnum, ItemMod, LitStr, Result, Variant, parse_quote,
};

use crate::declaration::{Answer, Declaration, Enum, Mention, Options, Record};
use crate::names;
use crate::stored::Serde;
use attributes::{Keyword, set_once, take_all};
use record::Kind;

pub fn declaration(arguments: TokenStream, mut module: ItemMod) -> Result<Declaration> {
    let options = options(arguments)?;
    let at_module = |message: &str| Error::new(module.ident.span(), message);
    let Some((_, items)) = &mut module.content else {
        return Err(at_module("a workflow is declared on an inline module: `mod order { ... }`"));
    };

    let Some(Item::Struct(mut data)) = take_item(items, "Data") else {
        return Err(at_module("the module needs a `struct Data`: what an instance always carries"));
    };
    let states = take_enum(items, "State")?;
    let states = states.ok_or_else(|| at_module("the module needs an `enum State`"))?;
    let events = take_enum(items, "Event")?;
    let events = events.ok_or_else(|| at_module("the module needs an `enum Event`"))?;
    let messages = take_enum(items, "Message")?.unwrap_or_else(|| {
        parse_quote! {
            /// This workflow sends no messages.
            #[derive(Clone, PartialEq, Eq)]
            enum Message {}
        }
    });

    refuse_generics(&data.generics)?;
    let known = Known { states: idents(&states), events: idents(&events) };
    let invariants = take_all(&mut data.attrs, "invariant", Attribute::parse_args)?;
    Ok(Declaration {
        options,
        instance: names::type_name("", &module.ident)?,
        any: names::type_name("Any", &module.ident)?,
        data: record::parse(Kind::Data, data.ident, data.attrs, data.fields, None)?,
        invariants,
        states: variants(states, |variant, rule| state::parse(variant, rule, &known))?,
        events: variants(events, |variant, rule| event::parse(variant, rule, &known))?,
        messages: variants(messages, |variant, rule| message::parse(variant, rule, &known))?,
        upgrades: upgrade::take(items)?,
        module,
    })
}

/// The names that attributes may mention.
struct Known {
    states: Vec<Ident>,
    events: Vec<Ident>,
}

impl Known {
    fn state(&self, ident: Ident) -> Result<Mention> {
        mention(ident, &self.states, "state")
    }

    fn event(&self, ident: Ident) -> Result<Mention> {
        mention(ident, &self.events, "event")
    }
}

fn mention(ident: Ident, known: &[Ident], kind: &str) -> Result<Mention> {
    let index = names::find(&ident, known, || format!("there is no {kind} named `{ident}`"))?;
    Ok(Mention { index, ident })
}

fn options(arguments: TokenStream) -> Result<Options> {
    let (mut name, mut revision, mut otherwise) = (None::<LitStr>, None, None);
    let parser = |input: syn::parse::ParseStream<'_>| {
        attributes::separated(input, |input| {
            let key = Keyword::key(input, &["name", "revision", "otherwise"])?;
            match key.word {
                "name" => set_once(&mut name, &key, input.parse()?),
                "revision" => set_once(&mut revision, &key, upgrade::revision(input)?),
                _ => {
                    let word = Keyword::parse(input, &["ignore", "defer", "escalate", "reject"])?;
                    set_once(&mut otherwise, &key, event::answer(word.word))
                }
            }
        })
    };
    parser.parse2(arguments)?;

    let message = "a workflow needs the name that it is stored under: `name = \"order\"`";
    let literal = name.ok_or_else(|| Error::new(Span::call_site(), message))?;
    let name = literal.value();
    let is_fit = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.');
    if !(1..=100).contains(&name.len()) || !name.chars().all(is_fit) {
        let message = "a workflow's name is 1 to 100 ASCII letters, digits, `_`, `-` or `.`";
        return Err(Error::new(literal.span(), message));
    }
    let (revision, otherwise) = (revision.unwrap_or(1), otherwise.unwrap_or(Answer::Reject));
    Ok(Options { name, revision, otherwise })
}

fn take_item(items: &mut Vec<Item>, name: &str) -> Option<Item> {
    let position = items.iter().position(|item| match item {
        Item::Struct(item) => item.ident == name,
        Item::Enum(item) => item.ident == name,
        _ => false,
    })?;
    Some(items.remove(position))
}

fn take_enum(items: &mut Vec<Item>, name: &str) -> Result<Option<ItemEnum>> {
    match take_item(items, name) {
        Some(Item::Enum(item)) => Ok(Some(item)),
        Some(Item::Struct(item)) => {
            Err(Error::new(item.struct_token.span, format!("`{name}` must be an enum")))
        }
        _ => Ok(None),
    }
}

fn idents(item: &ItemEnum) -> Vec<Ident> {
    item.variants.iter().map(|variant| variant.ident.clone()).collect()
}

/// Parses each variant, passing on the enum's `rename_all_fields`.
fn variants<V>(
    item: ItemEnum,
    parse: impl Fn(Variant, Option<&str>) -> Result<V>,
) -> Result<Enum<V>> {
    refuse_generics(&item.generics)?;
    crate::stored::refuse_cfg(&item.attrs)?;
    let serde = Serde::read(&item.attrs)?;
    serde.refuse(&["rename_all"], record::NAMES_ARE_STORED)?;
    let reshaping = ["tag", "content", "untagged", "from", "try_from", "into", "remote"];
    serde.refuse(&reshaping, "statewise decides how a variant is stored")?;
    serde.refuse(&["deny_unknown_fields"], "statewise decides which unknown fields matter")?;
    if item.ident == "State" {
        let why = "each state is a struct of its own, so put `rename_all` on the state";
        serde.refuse(&["rename_all_fields"], why)?;
    }
    let rule = serde.text("rename_all_fields")?;
    let variants = item.variants.into_iter().map(|variant| parse(variant, rule.as_deref()));
    Ok(Enum { ident: item.ident, attrs: item.attrs, variants: variants.collect::<Result<_>>()? })
}

/// What is left of a variant once its own attributes have been taken.
fn variant_record(kind: Kind, variant: Variant, rename_all: Option<&str>) -> Result<Record> {
    if let Some((_, discriminant)) = &variant.discriminant {
        return Err(Error::new_spanned(discriminant, "a variant is stored by name, not by number"));
    }
    record::parse(kind, variant.ident, variant.attrs, variant.fields, rename_all)
}

fn refuse_generics(generics: &Generics) -> Result<()> {
    if generics.params.is_empty() {
        return Ok(());
    }
    Err(Error::new_spanned(
        generics,
        "a workflow's types cannot be generic: each has one stored form",
    ))
}
