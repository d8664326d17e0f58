//! The attributes of a state.

use std::time::Duration;

use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::{Attribute, Error, Lit, Meta, Result, Token, Variant};

use super::attributes::{self, Keyword, one_or_more, set_once, take_all, take_flag, take_one};
use super::record::Kind;
use super::{Known, hook, variant_record};
use crate::declaration::{Deadline, Due, State, Undo};

const CENTURY: Duration = Duration::from_hours(36_525 * 24);

pub fn parse(mut variant: Variant, rename_all: Option<&str>, known: &Known) -> Result<State> {
    let attrs = &mut variant.attrs;
    let aborted = take_one(attrs, "terminal", is_aborted)?;
    Ok(State {
        initial: take_flag(attrs, "initial")?,
        terminal: aborted.is_some(),
        aborted: aborted == Some(true),
        on_enter: take_all(attrs, "on_enter", Attribute::parse_args)?,
        invariants: take_all(attrs, "invariant", Attribute::parse_args)?,
        deadline: take_one(attrs, "deadline", |attr| deadline(attr, known))?,
        undo: take_one(attrs, "undone_by", |attr| undo(attr, known))?,
        record: variant_record(Kind::State, variant, rename_all)?,
    })
}

fn is_aborted(attr: &Attribute) -> Result<bool> {
    if matches!(attr.meta, Meta::Path(_)) {
        return Ok(false);
    }
    attr.parse_args_with(|input: ParseStream<'_>| Keyword::parse(input, &["aborted"]).map(|_| true))
}

fn deadline(attr: &Attribute, known: &Known) -> Result<Deadline> {
    let (mut dues, mut event) = (Vec::new(), None);
    attributes::arguments(attr, |input| {
        if input.peek(Lit) {
            dues.push(duration(&input.parse()?)?);
            return Ok(());
        }
        let key = Keyword::key(input, &["at", "event"])?;
        if key.word == "at" {
            dues.push(Due::At(input.parse()?));
            return Ok(());
        }
        set_once(&mut event, &key, hook::construction(input, |name| known.event(name))?)
    })?;
    let message = "a deadline has either one duration, such as \"5m\", or one `at = call(..)`";
    let [due] = dues.try_into().map_err(|_| Error::new_spanned(attr, message))?;
    Ok(Deadline { due, event, span: attr.path().span() })
}

fn duration(literal: &Lit) -> Result<Due> {
    let refuse = |message: &str| Err(Error::new(literal.span(), message));
    let examples = "\"250ms\", \"30s\", \"5m\", \"4h\", \"7d\", \"2w\" or \"1h30m\"";
    let Lit::Str(text) = literal else {
        return refuse(&format!("a duration is written in quotes, such as {examples}"));
    };
    let label = text.value();
    // humantime reads these as 30.44 days, which nobody who writes "1M" for a minute expects.
    if label.contains('M') || label.contains("month") {
        return refuse("months differ in length; write days, or compute the date with `at = ..`");
    }
    match humantime::parse_duration(&label) {
        Ok(duration) if duration < Duration::from_millis(1) => {
            refuse("a deadline must allow some time: at least \"1ms\"")
        }
        Ok(duration) if duration <= CENTURY => Ok(Due::After { duration, label }),
        Ok(_) | Err(humantime::DurationError::NumberOverflow) => {
            refuse("a deadline cannot be more than 100 years away")
        }
        Err(_) => refuse(&format!("{label:?} is not a duration; write one like {examples}")),
    }
}

fn undo(attr: &Attribute, known: &Known) -> Result<Undo> {
    attr.parse_args_with(|input: ParseStream<'_>| {
        let mut undo = Undo { state: known.state(input.parse()?)?, unless: Vec::new() };
        input.parse::<Option<Token![,]>>()?;
        attributes::separated(input, |input| {
            Keyword::key(input, &["unless"])?;
            for name in one_or_more(input)? {
                undo.unless.push(known.event(name)?);
            }
            Ok(())
        })?;
        Ok(undo)
    })
}
