//! Changing, adopting, auditing and purging a workflow that is in production.

mod editions;

mod adoption;
mod audit;
mod export;
mod foreign_keys;
mod gains_and_losses;
mod preflight;
mod retention;
mod revisions;
mod rolling_deploys;
