//! The test that compares a declaration with a snapshot of the one that is deployed.

mod comparison;
mod outline;
mod probe;
mod rehearsal;
mod shape;
mod tracer;

use std::path::Path;
use std::{env, fs, io};

use super::Workflow;
use outline::Outline;

const VARIABLE: &str = "STATEWISE_SNAPSHOT";

/// Fails a test if the declaration has changed in a way that would strand what is stored, and
/// says which alias or upgrade function to add.
///
/// ```no_run
/// # #[cfg(feature = "order")] {
/// # use statewise::order::AnyOrder;
/// statewise::assert_compatible::<AnyOrder>("tests/order.snapshot.json");
/// # }
/// ```
///
/// The file is a snapshot of the declaration, to be committed. Its path is relative to the
/// package, where cargo runs tests.
///
/// | the file | the test |
/// | --- | --- |
/// | is missing | fails, unless `STATEWISE_SNAPSHOT=create` has it written |
/// | differs harmlessly | passes and updates it; where `CI` is set, fails until that is committed |
/// | has what would no longer load | fails, unless `STATEWISE_SNAPSHOT=overwrite` accepts that |
///
/// It follows nested types through their `Deserialize` implementations, and tries upgrade functions
/// on made-up values. It cannot see into flattened fields or untagged and internally tagged enums,
/// nor that a validating type or an invariant has become stricter. `Store::preflight` finds those.
///
/// # Panics
///
/// To fail the test.
#[track_caller]
pub fn assert_compatible<W: Workflow>(path: impl AsRef<Path>) {
    let permission = match env::var(VARIABLE).as_deref() {
        Ok("overwrite") => Permission::Overwrite,
        Ok("create") => Permission::Create,
        _ if env::var_os("CI").is_some_and(|it| !it.is_empty()) => Permission::Read,
        _ => Permission::Update,
    };
    if let Err(problem) = check::<W>(path.as_ref(), permission) {
        panic!("workflow {}, snapshot {}: {problem}", W::GRAPH.name, path.as_ref().display());
    }
}

/// What may be done to the file. Each allows what those before it do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Permission {
    Read,
    Update,
    Create,
    Overwrite,
}

#[derive(Debug, thiserror::Error)]
enum Problem {
    #[error("there is no such file; run this test once with {VARIABLE}=create, and commit it")]
    Missing,
    #[error(
        "the change is harmless, but the file is behind; run this test without CI set, and commit it"
    )]
    Behind,
    #[error(
        "this change would strand what is stored:\n  - {}\n\
         If `Store::preflight` finds nothing, or the old deployment keeps its instances, accept it \
         with {VARIABLE}=overwrite.",
        .0.join("\n  - ")
    )]
    Strands(Vec<String>),
    #[error("it is not a snapshot ({0}); restore it, or replace it with {VARIABLE}=overwrite")]
    Damaged(#[from] serde_json::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}

fn check<W: Workflow>(path: &Path, permission: Permission) -> Result<(), Problem> {
    let new = Outline::of::<W>();
    match fs::read_to_string(path) {
        _ if permission == Permission::Overwrite => {}
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error.into()),
        Err(_) if permission < Permission::Create => return Err(Problem::Missing),
        Err(_) => {}
        Ok(text) => {
            let old = serde_json::from_str(&text)?;
            if new == old {
                return Ok(());
            }
            let problems = comparison::problems::<W>(&old, &new);
            if !problems.is_empty() {
                return Err(Problem::Strands(problems));
            }
            // A snapshot that lacks a new state would not miss it when it is removed again.
            if permission < Permission::Update {
                return Err(Problem::Behind);
            }
        }
    }
    path.parent().map(fs::create_dir_all).transpose()?;
    Ok(fs::write(path, serde_json::to_string_pretty(&new)? + "\n")?)
}

#[cfg(test)]
mod tests;
