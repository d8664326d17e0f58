//! Sizes past which a call is refused before anything is written.

/// The most bytes of JSON in the data, a state, an event, a message or an entry's metadata.
pub const JSON_BYTES: usize = 4 << 20;

/// The deepest nesting of arrays and objects in any of those.
pub const JSON_DEPTH: usize = 64;

/// The most bytes in a key, a reference, a scope or an actor. An index entry in PostgreSQL holds
/// about 2,700 bytes, and one entry holds a reference and a scope.
pub const NAME_BYTES: usize = 1024;

/// The most bytes in a reason. An error text that the store records is cut to this length.
pub const REASON_BYTES: usize = 16 << 10;

/// The most deferred events that one instance stores at a time.
pub const DEFERRED_EVENTS: usize = 1000;
