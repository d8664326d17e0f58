//! The publisher and the consumer, on librdkafka's mock cluster and a real SQLite file.

mod world;

mod consuming;
mod formats;
mod publishing;
mod tracing;
mod troubles;
