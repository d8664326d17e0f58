//! What serde makes of a type: its attributes, and the derives that we supply.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Expr, Lit, Meta, Path, Result, Token, Type, parse_quote};

use crate::declaration::JsonField;
use crate::names::plain;

/// The contents of the `#[serde(..)]` attributes of one type, variant or field.
pub struct Serde(Vec<Meta>);

/// What a struct or a variant decides for all of its fields.
#[derive(Clone, Default)]
pub struct FieldRules {
    rename_all: Option<String>,
    has_default: bool,
}

/// The attributes of a type, with the derives that we may supply taken out.
pub struct Derives {
    pub others: Vec<Attribute>,
    pub debug: Path,
    pub serialize: Path,
    pub deserialize: Path,
    /// `#[serde(crate = ..)]`, unless the user wrote one.
    pub serde_crate: Option<Attribute>,
    /// Whether the user lists one of serde's derives or attributes.
    pub mentions_serde: bool,
}

impl Serde {
    /// Reads the attributes, refusing those that lose data wherever they stand.
    pub fn read(attrs: &[Attribute]) -> Result<Self> {
        let mut options = Vec::new();
        for attr in attrs.iter().filter(|attr| attr.path().is_ident("serde")) {
            options.extend(attr.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)?);
        }
        let serde = Self(options);
        let skips = ["skip", "skip_serializing", "skip_deserializing"];
        serde.refuse(&skips, "what was saved would not load again equal")?;
        serde.refuse(&["other"], "loading and saving would erase a variant of newer code")?;
        Ok(serde)
    }

    pub fn refuse(&self, options: &[&str], why: &str) -> Result<()> {
        match options.iter().find_map(|name| Some((name, self.get(name)?))) {
            Some((name, option)) => Err(Error::new_spanned(
                option.path(),
                format!("serde's `{name}` is not allowed here: {why}"),
            )),
            None => Ok(()),
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// The text of `name = ".."`.
    pub fn text(&self, name: &str) -> Result<Option<String>> {
        self.get(name).map(text).transpose()
    }

    /// The rules of a struct or a variant. `inherited` is its enum's `rename_all_fields`.
    pub fn field_rules(&self, inherited: Option<&str>) -> Result<FieldRules> {
        let rename_all = self.text("rename_all")?.or(inherited.map(str::to_owned));
        Ok(FieldRules { rename_all, has_default: self.has("default") })
    }

    fn get(&self, name: &str) -> Option<&Meta> {
        self.0.iter().find(|option| option.path().is_ident(name))
    }
}

/// Says how a named field is stored, and adds the attributes that leave an absent option out.
///
/// With `defaulted`, the field may be missing whatever its type.
pub fn prepare_field(
    ident: &Ident,
    field: &mut syn::Field,
    rules: &FieldRules,
    defaulted: bool,
) -> Result<JsonField> {
    let serde = Serde::read(&field.attrs)?;
    let flattened = serde.has("flatten");
    let is_option = is_option(&field.ty) && !flattened;
    // Left out, `None` would load as the user's default, which may be `Some`.
    let custom_default = serde.text("default").is_ok_and(|path| path.is_some())
        || (rules.has_default && !serde.has("default"));
    if (is_option || defaulted) && !custom_default && !serde.has("default") {
        field.attrs.push(parse_quote!(#[serde(default)]));
    }
    if is_option && !custom_default && !serde.has("skip_serializing_if") {
        let omit = parse_quote!(#[serde(skip_serializing_if = "::core::option::Option::is_none")]);
        field.attrs.push(omit);
    }
    let aliases = serde.0.iter().filter(|option| option.path().is_ident("alias"));
    Ok(JsonField {
        name: serde.text("rename")?.unwrap_or_else(|| renamed(plain(ident), rules)),
        aliases: aliases.map(text).collect::<Result<_>>()?,
        optional: is_option || defaulted || rules.has_default || serde.has("default"),
        flattened,
    })
}

impl Derives {
    /// Where the user lists one of the three, their path is kept, so that its import stays used.
    pub fn of(library: &TokenStream, attrs: &[Attribute]) -> Result<Self> {
        let serde = quote!(#library::__private::serde);
        let serde_path = serde.to_string();
        let mut derives = Self {
            others: Vec::new(),
            mentions_serde: attrs.iter().any(|attr| attr.path().is_ident("serde")),
            debug: parse_quote!(::core::fmt::Debug),
            serialize: parse_quote!(#serde::Serialize),
            deserialize: parse_quote!(#serde::Deserialize),
            serde_crate: (!Serde::read(attrs)?.has("crate"))
                .then(|| parse_quote!(#[serde(crate = #serde_path)])),
        };
        for attr in attrs {
            if !attr.path().is_ident("derive") {
                derives.others.push(attr.clone());
                continue;
            }
            for path in attr.parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated)? {
                match path.segments.last().map(|segment| segment.ident.to_string()).as_deref() {
                    Some("Debug") => derives.debug = path,
                    Some("Serialize") => (derives.serialize, derives.mentions_serde) = (path, true),
                    Some("Deserialize") => {
                        (derives.deserialize, derives.mentions_serde) = (path, true);
                    }
                    _ => derives.others.push(parse_quote!(#[derive(#path)])),
                }
            }
        }
        Ok(derives)
    }
}

/// Refuses `#[cfg]`, and `#[cfg_attr]` that hides a serde attribute, on a variant or a field.
pub fn refuse_cfg(attrs: &[Attribute]) -> Result<()> {
    let hides_serde = |attr: &Attribute| {
        let is_serde = |token| matches!(token, TokenTree::Ident(name) if name == "serde");
        attr.meta.require_list().is_ok_and(|list| list.tokens.clone().into_iter().any(is_serde))
    };
    let conditional = |attr: &&Attribute| {
        attr.path().is_ident("cfg") || (attr.path().is_ident("cfg_attr") && hides_serde(attr))
    };
    let message = "conditional compilation is not allowed here: every build must agree on the \
                   graph and on what is stored";
    attrs.iter().find(conditional).map_or(Ok(()), |attr| Err(Error::new_spanned(attr, message)))
}

fn text(option: &Meta) -> Result<String> {
    if let Meta::NameValue(option) = option
        && let Expr::Lit(value) = &option.value
        && let Lit::Str(text) = &value.lit
    {
        return Ok(text.value());
    }
    Err(Error::new_spanned(option, "expected `= \"...\"`: one name serves for saving and loading"))
}

fn is_option(ty: &Type) -> bool {
    match ty {
        // A type that a `macro_rules` passed on.
        Type::Group(group) => is_option(&group.elem),
        Type::Path(ty) => (ty.path.segments.last())
            .is_some_and(|last| last.ident == "Option" && !last.arguments.is_empty()),
        _ => false,
    }
}

/// Applies `rename_all` as serde does, which splits at underscores only and recases only ASCII.
fn renamed(name: String, rules: &FieldRules) -> String {
    let pascal = || {
        name.split('_').map(|word| with_initial(word, char::to_ascii_uppercase)).collect::<String>()
    };
    match rules.rename_all.as_deref() {
        Some("UPPERCASE" | "SCREAMING_SNAKE_CASE") => name.to_ascii_uppercase(),
        Some("kebab-case") => name.replace('_', "-"),
        Some("SCREAMING-KEBAB-CASE") => name.to_ascii_uppercase().replace('_', "-"),
        Some("PascalCase") => pascal(),
        Some("camelCase") => with_initial(&pascal(), char::to_ascii_lowercase),
        _ => name,
    }
}

fn with_initial(word: &str, recase: fn(&char) -> char) -> String {
    let mut letters = word.chars();
    letters.next().iter().map(recase).chain(letters).collect()
}
