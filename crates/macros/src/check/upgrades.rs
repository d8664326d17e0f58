//! The chain of upgrade functions.

use syn::{Error, Result};

use crate::declaration::{Declaration, Subject, Upgrade};

/// The lowest revision from which `#[upgrade]` functions lead to the current one.
pub fn oldest_revision(declaration: &Declaration) -> Result<u32> {
    let (upgrades, revision) = (&declaration.upgrades, declaration.options.revision);
    for (index, upgrade) in upgrades.iter().enumerate() {
        let from = upgrade.from;
        let is_rival = |it: &&Upgrade| it.subject == upgrade.subject && it.from == from;
        let message = if from >= revision {
            format!(
                "an upgrade from revision {from} leads to revision {next}, but the workflow is at \
                 revision {revision}; declare `revision = {next}`",
                next = from + 1
            )
        } else if let Some(first) = upgrades[..index].iter().find(is_rival) {
            format!("`{}` already upgrades from revision {from}", first.function)
        } else {
            continue;
        };
        return Err(Error::new(upgrade.span, message));
    }

    // Events and messages need no chain: a revision that did not change them has no function.
    let of_instances = || upgrades.iter().filter(|it| it.subject == Subject::Instance);
    let mut oldest = revision;
    while of_instances().any(|it| it.from + 1 == oldest) {
        oldest -= 1;
    }
    of_instances().find(|it| it.from < oldest).map_or(Ok(oldest), |stranded| {
        let message = format!(
            "this upgrade never runs: nothing leads on from revision {gap}; add a function with \
             `#[upgrade(from = {gap})]`, even an empty one",
            gap = oldest - 1
        );
        Err(Error::new(stranded.span, message))
    })
}
