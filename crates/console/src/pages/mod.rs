//! The pages, and the parts that they share. maud escapes all that is spliced into them.

pub mod dead_letters;
pub mod instance;
pub mod list;
pub mod overview;
pub mod search;

mod forms;
mod notices;
mod outbox;
mod rows;
mod standing;
mod tabs;
mod timeline;

mod icons;
pub mod layout;
mod parts;

/// How many instances, letters or entries a page has.
const PAGE: usize = 50;
