//! A web console for [statewise] workflows, where support staff find an instance and operators act
//! on it. It is an axum router, rendered on the server, that loads nothing from another host.
//!
//! ```
//! use axum::http::{StatusCode, request::Parts};
//! use statewise::{Store, order::AnyOrder};
//! use statewise_console::{Access, Console, Scopes};
//!
//! /// What the application's own sign-in middleware leaves on a request.
//! #[derive(Clone)]
//! struct Staff(String);
//!
//! async fn authorize(request: Parts) -> Result<Access, StatusCode> {
//!     let Staff(name) = request.extensions.get().ok_or(StatusCode::UNAUTHORIZED)?;
//!     Ok(Access::new(name).act(Scopes::all()))
//! }
//!
//! fn app(store: &Store) -> axum::Router {
//!     let console = Console::new(store, authorize).workflow::<AnyOrder>();
//!     axum::Router::new().nest_service("/console", console.into_router())
//! }
//! ```

// Each module uses only those below it, apart from the links that any page may print.
mod console;
mod gate;

mod pages;

mod actions;
mod case;

mod masking;
mod visit;

mod tally;

mod access;
mod assets;
mod links;
mod problem;
mod words;

pub use access::{Access, Scopes};
pub use console::Console;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Guide;
