//! What the data, states, events and messages have in common: a name and fields.

use proc_macro2::Ident;
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Fields, LitStr, Result, Token};

use super::attributes::{refuse_leftovers, take_all, take_flag};
use crate::declaration::{Field, Record, Role};
use crate::stored::{FieldRules, Serde, prepare_field, refuse_cfg};

pub const NAMES_ARE_STORED: &str =
    "a variant is stored under its own name, and `#[alias(\"OldName\")]` adds another";

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Data,
    State,
    Event,
    Message,
}

pub fn parse(
    kind: Kind,
    ident: Ident,
    mut attrs: Vec<Attribute>,
    fields: Fields,
    rename_all: Option<&str>,
) -> Result<Record> {
    refuse_cfg(&attrs)?;
    let serde = Serde::read(&attrs)?;
    serde
        .refuse(&["transparent", "untagged", "tag"], "the fields are stored as one JSON object")?;
    let mut aliases = Vec::new();
    if kind != Kind::Data {
        serde.refuse(&["rename", "alias"], NAMES_ARE_STORED)?;
        let list = Punctuated::<LitStr, Token![,]>::parse_separated_nonempty;
        let lists = take_all(&mut attrs, "alias", |attr| attr.parse_args_with(list))?;
        aliases.extend(lists.into_iter().flatten());
    }
    refuse_leftovers(&attrs)?;

    let rules = serde.field_rules(rename_all)?;
    let braced = matches!(fields, Fields::Named(_));
    let mut record = Record { ident, attrs, aliases, fields: Vec::new(), braced };
    for syntax in fields {
        let field = field(kind, syntax, &rules)?;
        refuse_repeats(&record, &field)?;
        record.fields.push(field);
    }
    Ok(record)
}

fn field(kind: Kind, mut syntax: syn::Field, rules: &FieldRules) -> Result<Field> {
    let Some(ident) = syntax.ident.clone().filter(|ident| ident != "_") else {
        let message = "a field is stored under its name, so it needs one: `{ name: Type }`";
        return Err(Error::new_spanned(&syntax.ty, message));
    };
    refuse_cfg(&syntax.attrs)?;
    let role = role(kind, &mut syntax.attrs)?;
    let sensitive = take_flag(&mut syntax.attrs, "sensitive")?;
    refuse_leftovers(&syntax.attrs)?;

    let json = prepare_field(&ident, &mut syntax, rules, matches!(role, Role::Now | Role::Actor))?;
    if let Some(span) = sensitive.filter(|_| json.flattened) {
        let message = "a flattened field has no name in JSON by which it could be masked";
        return Err(Error::new(span, message));
    }
    let is_tagged = matches!(kind, Kind::Event | Kind::Message);
    if is_tagged && json.aliases.iter().chain([&json.name]).any(|name| name == "type") {
        let message = "`type` holds the name of the event or message in JSON; give this field \
                       another name, or `#[serde(rename = \"kind\")]`";
        return Err(Error::new(ident.span(), message));
    }
    Ok(Field { ident, syntax, json, sensitive: sensitive.is_some(), role })
}

fn role(kind: Kind, attrs: &mut Vec<Attribute>) -> Result<Role> {
    let roles: &[_] = match kind {
        Kind::Data => &[("reference", Role::Reference), ("scope", Role::Scope)],
        Kind::State => &[("reference", Role::Reference)],
        Kind::Event => {
            &[("reference", Role::Reference), ("now", Role::Now), ("actor", Role::Actor)]
        }
        Kind::Message => &[],
    };
    let mut found = None;
    for &(name, role) in roles {
        if let Some(span) = take_flag(attrs, name)?
            && let Some((first, _)) = found.replace((name, role))
        {
            let message = format!("a field cannot be both `#[{first}]` and `#[{name}]`");
            return Err(Error::new(span, message));
        }
    }
    Ok(found.map_or(Role::Plain, |(_, role)| role))
}

fn refuse_repeats(record: &Record, field: &Field) -> Result<()> {
    let same_json = |it: &&Field| it.json.name == field.json.name;
    let message = if record.field(&field.ident).is_some() {
        format!("`{}` is declared twice", field.ident)
    } else if let Some(first) = record.fields.iter().find(same_json) {
        format!("`{}` is already stored as `{}`", first.ident, first.json.name)
    } else if field.role == Role::Scope
        && let Some(first) = record.with_role(Role::Scope).next()
    {
        format!("a workflow has one `#[scope]`, and `{}` is already it", first.ident)
    } else {
        return Ok(());
    };
    Err(Error::new(field.ident.span(), message))
}
