//! The attributes of a message.

use syn::parse::ParseStream;
use syn::{Error, Result, Variant};

use super::attributes::{take_flag, take_one};
use super::record::Kind;
use super::{Known, hook, variant_record};
use crate::declaration::{Message, Queueing};

pub fn parse(mut variant: Variant, rename_all: Option<&str>, known: &Known) -> Result<Message> {
    let attrs = &mut variant.attrs;
    let queueing = match (take_flag(attrs, "unordered")?, take_flag(attrs, "withdraw_on_exit")?) {
        (None, None) => Queueing::Ordered,
        (Some(_), None) => Queueing::Unordered,
        (None, Some(_)) => Queueing::WithdrawnOnExit,
        (Some(_), Some(span)) => {
            let message = "a message cannot be both `#[unordered]` and `#[withdraw_on_exit]`: what \
                           follows a withdrawn message must wait for an attempt still running";
            return Err(Error::new(span, message));
        }
    };
    let event = |input: ParseStream<'_>| hook::construction(input, |name| known.event(name));
    Ok(Message {
        queueing,
        on_dead_letter: take_one(attrs, "on_dead_letter", |attr| attr.parse_args_with(event))?,
        record: variant_record(Kind::Message, variant, rename_all)?,
    })
}
