//! Snowflake IDs and RFC 9562 UUIDs, apart from any server.
//!
//! A server keeps one [`State`] where all its connections see it, and gives each connection a
//! [`snowflake::Generator`]. As a [`snowflake::Host`], it supplies the clock and a place on disk
//! for the high-water mark, which keeps IDs rising across restarts.
//!
//! The glossary in docs/concepts.md defines position, window, lead and server run.
#![forbid(unsafe_code)]
#![deny(missing_docs)]

mod error;
mod instant;
mod layout;
pub mod mask;
pub mod ownership;
pub mod snowflake;
mod state;
pub mod text;
mod time;
pub mod uuid;

pub use error::{Error, Excerpt};
pub use instant::parse_instant;
pub use layout::{Field, Layout, Node, Parts};
pub use state::{State, Status};
pub use time::{Clock, Moment, Now, UnixMs};

mod atomic {
    #[cfg(feature = "model")]
    pub use loom::sync::atomic::{AtomicI64, AtomicU64};
    pub use std::sync::atomic::Ordering::SeqCst;
    #[cfg(not(feature = "model"))]
    pub use std::sync::atomic::{AtomicI64, AtomicU64};

    /// A counter with a cache line to itself, so that its neighbours do not slow it.
    #[derive(Default)]
    #[repr(C, align(64))]
    pub struct Line(pub AtomicU64);
}
