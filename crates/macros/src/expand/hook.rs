//! Hooks as Rust expressions.
//!
//! The code around a hook binds what it may see: [`local`] variables named after each [`Root`],
//! and a [`binding`] for each field of the event or message.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Lit, Result};

use crate::declaration::{Argument, Call, Construction, Field, Place, Record, Root, Value};
use crate::names;

/// What one kind of hook can see.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    /// The kind of hook, for errors: "a guard".
    pub purpose: &'static str,
    pub data: Option<&'a Record>,
    pub state: Option<&'a Record>,
    pub event: Option<&'a Record>,
    pub message: Option<&'a Record>,
    /// Whether the state and the event's fields are bound by value, as they are in a step.
    pub owns_state: bool,
    pub owns_event: bool,
    /// Whether the hook may change the data and the state, and use the outbox.
    pub changes: bool,
}

impl<'a> Scope<'a> {
    /// A scope in which nothing is bound.
    pub const fn of(purpose: &'static str) -> Self {
        Self {
            purpose,
            data: None,
            state: None,
            event: None,
            message: None,
            owns_state: false,
            owns_event: false,
            changes: false,
        }
    }

    /// A scope with references to the data and a state.
    pub fn reading(purpose: &'static str, data: &'a Record, state: &'a Record) -> Self {
        Self { data: Some(data), state: Some(state), ..Self::of(purpose) }
    }

    pub fn call(&self, call: &Call) -> Result<TokenStream> {
        let function = from_child(call.function.to_token_stream());
        let arguments = call.arguments.iter().map(|argument| self.argument(argument));
        let arguments = arguments.collect::<Result<Vec<_>>>()?;
        Ok(quote_spanned!(call.parentheses=> #function(#(#arguments),*)))
    }

    /// The fields of a state or an event. `implied` fills those for which no value is written.
    pub fn fields(
        &self,
        construction: &Construction,
        built: &Record,
        implied: impl Fn(&Field) -> Result<TokenStream>,
    ) -> Result<TokenStream> {
        let mut fields = Vec::new();
        // These come first, because they may borrow what the implied ones move.
        for (name, value) in &construction.fields {
            field_of(built, name)?;
            let value = self.value(value)?;
            fields.push(quote!(#name: #value));
        }
        for field in built.fields.iter().filter(|it| construction.value_of(&it.ident).is_none()) {
            let (name, value) = (&field.ident, implied(field)?);
            fields.push(quote!(#name: #value));
        }
        Ok(quote!({ #(#fields),* }))
    }

    fn value(&self, value: &Value) -> Result<TokenStream> {
        let value = match value {
            Value::Call(call) => self.call(call)?,
            // `Into` would leave the type of a number undecided.
            Value::Argument(
                number @ Argument::Literal { literal: Lit::Int(_) | Lit::Float(_), .. },
            ) => return self.argument(number),
            Value::Argument(Argument::Place(place)) if place.root != Root::Error => {
                copy(&self.borrow(place)?, place.span)
            }
            Value::Argument(argument) => self.argument(argument)?,
        };
        Ok(quote_spanned!(value.span()=> ::core::convert::Into::into(#value)))
    }

    fn argument(&self, argument: &Argument) -> Result<TokenStream> {
        Ok(match argument {
            Argument::Place(place) => self.borrow(place)?,
            Argument::Literal { minus: Some(span), literal } => quote_spanned!(*span=> -#literal),
            Argument::Literal { minus: None, literal } => literal.to_token_stream(),
            Argument::Constant(path) => from_child(path.to_token_stream()),
        })
    }

    fn borrow(&self, place: &Place) -> Result<TokenStream> {
        let Place { root, span, members } = place;
        if !self.sees(*root) {
            let seen = Root::ALL.into_iter().filter(|it| self.sees(*it)).map(Root::word);
            let (purpose, word, seen) = (self.purpose, root.word(), names::list(seen, "and"));
            return Err(Error::new(
                *span,
                format!("{purpose} cannot use `{word}`; it sees {seen}"),
            ));
        }
        let field = self.record(*root).zip(place.field()).map(|(it, name)| field_of(it, name));
        let (variable, members, is_owned) = match (root, field.transpose()?) {
            (Root::Event | Root::Message, Some(field)) => {
                let mut variable = binding(field);
                variable.set_span(variable.span().located_at(members[0].span()));
                (variable, &members[1..], self.owns_event)
            }
            (Root::Event | Root::Message, None) => {
                let word = root.word();
                let message = format!("pass the fields that the hook needs: `{word}.field`");
                return Err(Error::new(*span, message));
            }
            _ => (local_at(*root, *span), &members[..], *root == Root::State && self.owns_state),
        };
        let mutable = (self.changes && *root != Root::Event).then(|| quote_spanned!(*span=> mut));
        let deref = (!is_owned && members.is_empty()).then(|| quote_spanned!(*span=> *));
        Ok(quote_spanned!(*span=> &#mutable #deref #variable #(.#members)*))
    }

    pub fn record(&self, root: Root) -> Option<&'a Record> {
        match root {
            Root::Data => self.data,
            Root::State => self.state,
            Root::Event => self.event,
            Root::Message => self.message,
            Root::Outbox | Root::Error => None,
        }
    }

    fn sees(&self, root: Root) -> bool {
        match root {
            Root::Outbox => self.changes,
            Root::Error => self.message.is_some(),
            _ => self.record(root).is_some(),
        }
    }
}

/// The variable that holds a root.
pub fn local(root: Root) -> Ident {
    local_at(root, Span::call_site())
}

/// The variable that holds a field of an event or a message.
///
/// Its hygiene keeps it from hiding a hook function of the same name.
pub fn binding(field: &Field) -> Ident {
    let mut ident = field.ident.clone();
    ident.set_span(Span::mixed_site().located_at(ident.span()));
    ident
}

/// `Event::Name { field: binding, .. }`, which serves as a pattern and as an expression.
pub fn with_bindings(owner: &Ident, record: &Record) -> TokenStream {
    let (variant, names) = (&record.ident, record.fields.iter().map(|field| &field.ident));
    let bindings = record.fields.iter().map(binding);
    quote!(#owner::#variant { #(#names: #bindings),* })
}

/// Clones what `reference` points to. A missing `Clone` is reported at `span`.
pub fn copy(reference: &TokenStream, span: Span) -> TokenStream {
    let runtime = Ident::new("__sw", Span::call_site().located_at(span));
    quote_spanned!(span=> #runtime::Copied::copied(#reference))
}

/// The user's path or type, as the child module must spell it.
pub fn from_child(tokens: TokenStream) -> TokenStream {
    let mut after_colon = false;
    let respell = |token: TokenTree| {
        let is_colon = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == ':');
        let starts_path = !std::mem::replace(&mut after_colon, is_colon);
        match token {
            TokenTree::Ident(it) if starts_path && it == "self" => {
                quote_spanned!(it.span()=> super)
            }
            TokenTree::Ident(it) if starts_path && it == "super" => {
                quote_spanned!(it.span()=> super::super)
            }
            TokenTree::Group(group) => {
                let mut respelled = Group::new(group.delimiter(), from_child(group.stream()));
                respelled.set_span(group.span());
                respelled.into_token_stream()
            }
            other => other.into(),
        }
    };
    tokens.into_iter().map(respell).collect()
}

fn local_at(root: Root, span: Span) -> Ident {
    Ident::new(&format!("__{}", root.word()), Span::mixed_site().located_at(span))
}

fn field_of<'a>(record: &'a Record, name: &Ident) -> Result<&'a Field> {
    let missing = || format!("`{}` has no field `{name}`", record.ident);
    names::find(name, record.fields.iter().map(|field| &field.ident), missing)
        .map(|index| &record.fields[index])
}
