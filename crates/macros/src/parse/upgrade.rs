//! Revisions, and the functions that lead from one to the next.

use syn::parse::ParseStream;
use syn::{Error, Item, LitInt, Result};

use super::attributes::{Keyword, take_all};
use crate::declaration::{Subject, Upgrade};
use crate::stored::refuse_cfg;

/// Takes the upgrade attributes off the module's functions.
pub fn take(items: &mut [Item]) -> Result<Vec<Upgrade>> {
    let mut upgrades = Vec::new();
    for item in items {
        let Item::Fn(item) = item else { continue };
        for subject in Subject::ALL {
            let parse = |input: ParseStream<'_>| {
                Keyword::key(input, &["from"])?;
                let (span, function) = (input.span(), item.sig.ident.clone());
                Ok(Upgrade { subject, span, function, from: revision(input)? })
            };
            let found = take_all(&mut item.attrs, subject.word(), |it| it.parse_args_with(parse))?;
            if !found.is_empty() {
                refuse_cfg(&item.attrs)?;
            }
            upgrades.extend(found);
        }
    }
    Ok(upgrades)
}

pub fn revision(input: ParseStream<'_>) -> Result<u32> {
    let literal: LitInt = input.parse()?;
    // The store keeps a revision in a signed column.
    let number = literal.base10_parse::<i32>().ok().and_then(|it| u32::try_from(it).ok());
    (number.filter(|&number| number >= 1))
        .ok_or_else(|| Error::new(literal.span(), "revisions are counted from 1 to 2147483647"))
}
