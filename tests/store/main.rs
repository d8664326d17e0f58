//! The store and the worker, under one suite that is mounted on both databases.

#[macro_use]
mod database;
mod orders;

mod lifecycle;
mod operators;
