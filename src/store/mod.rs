//! The store: instances in PostgreSQL or SQLite.
//!
//! Calls return a [`Call`], whose options are its methods. The types here that name those options
//! seldom need to be written out.

// From the calls, through the session and the shared statements, down to the databases.
mod counts;
mod deliver;
mod holds;
mod letters;
mod listing;
mod load;
mod maintenance;
mod save;
mod schema;
mod status;

mod call;
mod page;

mod commit;
mod deciding;
mod declarations;
mod leases;
mod observer;
mod query;
mod scopes;
mod session;
pub(crate) mod spans;

mod guesses;
mod lanes;
mod request;
mod signals;
mod turns;

pub(crate) mod backend;
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(feature = "sqlite")]
mod sqlite;

mod clock;
mod error;
mod handle;
mod id;

pub use backend::{Connection, Dialect};
pub use call::{Call, Recording};
pub use clock::ManualClock;
pub use counts::{Counting, Counts};
pub use deliver::Delivery;
pub use error::Error;
pub use handle::Store;
pub use holds::{Resolution, Review};
pub use letters::{DeadLetters, Letter};
pub use listing::Listing;
pub use load::Address;
pub use maintenance::{
    Adoption, Discrepancy, Exception, Export, Group, Item, Legacy, Obstacle, Purge, Report,
    Standing, Stranded, Sweep, Unadoptable,
};
pub use page::{Cursor, InvalidCursor, Page, Pager, Paging};
pub use save::Creation;
pub use status::{Excerpt, Status};

#[cfg(feature = "testing")]
pub(crate) use deciding::wanted;
pub(crate) use leases::{Claimant, Lease};
pub(crate) use session::Session;
pub(crate) use signals::Work;
