//! Hooks and their arguments. The grammar is narrow so that a declaration stays a table.

use proc_macro2::{Ident, Span};
use syn::parse::{Parse, ParseStream};
use syn::{Error, Lit, Path, Result, Token, braced, parenthesized, token};

use super::attributes::{bare_name, separated};
use crate::declaration::{Argument, Call, Construction, Mention, Place, Root, Value};
use crate::names;

const ARGUMENTS: &str = "a hook's argument is `data`, `state` or `outbox`, a field such as \
                         `event.amount`, a literal or a constant; compute the rest in the function";

/// `Name` or `Name { field: value, .. }`.
pub fn construction(
    input: ParseStream<'_>,
    resolve: impl FnOnce(Ident) -> Result<Mention>,
) -> Result<Construction> {
    let mut built = Construction { variant: resolve(bare_name(input)?)?, fields: Vec::new() };
    if input.peek(token::Brace) {
        let fields;
        braced!(fields in input);
        separated(&fields, |input| {
            let name: Ident = input.parse()?;
            if built.value_of(&name).is_some() {
                return Err(Error::new(name.span(), format!("`{name}` is given twice")));
            }
            input.parse::<Token![:]>()?;
            built.fields.push((name, input.parse()?));
            Ok(())
        })?;
    }
    Ok(built)
}

impl Parse for Value {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let ahead = input.fork();
        if ahead.parse::<Path>().is_ok() && ahead.peek(token::Paren) {
            input.parse().map(Self::Call)
        } else {
            input.parse().map(Self::Argument)
        }
    }
}

impl Parse for Call {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let message = "a hook is written as a call, such as `in_stock(data, event.quantity)`";
        let function: Path = input.parse().map_err(|error| Error::new(error.span(), message))?;
        if !input.peek(token::Paren) {
            return Err(Error::new_spanned(function, message));
        }
        let mut arguments = Vec::new();
        let inside;
        let parentheses = parenthesized!(inside in input).span.join();
        separated(&inside, |input| input.parse().map(|argument| arguments.push(argument)))?;
        Ok(Self { function, arguments, parentheses })
    }
}

impl Parse for Argument {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        if input.peek(Token![&]) {
            return Err(input.error("leave out the `&`: a hook gets its arguments by reference"));
        }
        let minus = input.parse::<Option<Token![-]>>()?.map(|minus| minus.span);
        let argument = if minus.is_some() || input.peek(Lit) {
            Self::Literal { minus, literal: input.parse()? }
        } else {
            named(input)?
        };
        if input.is_empty() || input.peek(Token![,]) {
            Ok(argument)
        } else {
            Err(input.error(ARGUMENTS))
        }
    }
}

fn named(input: ParseStream<'_>) -> Result<Argument> {
    let path: Path = input.parse().map_err(|error| Error::new(error.span(), ARGUMENTS))?;
    let word = path.get_ident().filter(|it| it.to_string().starts_with(char::is_lowercase));
    let Some(word) = word else { return Ok(Argument::Constant(path)) };
    let (root, span) = (root(word)?, word.span());
    let mut members = Vec::new();
    while input.parse::<Option<Token![.]>>()?.is_some() {
        members.push(input.parse()?);
    }
    Ok(Argument::Place(Place { root, span, members }))
}

fn root(word: &Ident) -> Result<Root> {
    let unknown = |span: Span| {
        let nearest = names::nearest(&word.to_string(), Root::ALL.iter().map(|root| root.word()));
        let advice = nearest.map_or_else(
            || format!("a field is written `data.{word}`, `state.{word}` or `event.{word}`"),
            |nearest| format!("did you mean `{nearest}`?"),
        );
        Error::new(span, format!("a hook cannot see `{word}`; {advice}"))
    };
    Root::ALL.into_iter().find(|root| word == root.word()).ok_or_else(|| unknown(word.span()))
}
