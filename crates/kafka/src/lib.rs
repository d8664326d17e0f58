#![doc = include_str!("../README.md")]

mod config;
mod consumer;
mod error;
mod incoming;
mod producer;
mod publisher;
mod record;
mod standard;

pub use config::Config;
pub use consumer::Consumer;
pub use error::Error;
pub use incoming::{Decoded, Incoming};
pub use publisher::Publisher;
pub use rdkafka;
pub use record::Record;
