//! The console through HTTP, and through a browser.

#[macro_use]
#[path = "../../../../tests/store/database.rs"]
#[allow(dead_code, reason = "the store's own tests use the rest")]
mod database;

mod app;
mod browser;
mod claims;
mod page;

mod actions;
mod dead_letters;
mod finding;
mod journeys;
mod masking;
mod permissions;
mod safety;
