//! The console through HTTP, and through a browser.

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
