//! What a workflow needs over the years: upgrades, checks, adoption, audits and purges.

mod adoption;
mod audit;
mod export;
mod preflight;
mod purge;
mod upgrade;

mod legacy;
mod removal;
mod report;
mod sweep;
mod trail;
mod window;

pub use adoption::{Adoption, Unadoptable};
pub use export::Export;
pub use legacy::Legacy;
pub use preflight::{Item, Stranded};
pub use purge::{Obstacle, Purge};
pub use report::{Exception, Group, Report};
pub use sweep::Sweep;
pub use trail::{Discrepancy, Standing};
