//! Snowflake IDs and RFC 9562 UUIDs, apart from any server.
//!
//! A server supplies the clock, randomness and storage through [`Clock`] and
//! [`snowflake::Host`], and keeps one [`State`] where all its connections see it.
//!
//! ```
//! use idgen_core::Layout;
//!
//! let parts = "twitter".parse::<Layout>()?.decode(1278735254782615552)?;
//! assert_eq!(parts.time.to_string(), "2020-07-02T17:00:17.149Z");
//! assert_eq!((parts.node.dc, parts.node.worker), (11, 2));
//! # Ok::<(), idgen_core::Error>(())
//! ```
#![forbid(unsafe_code)]
#![deny(missing_docs)]

mod error;
mod instant;
mod layout;
pub mod snowflake;
mod state;
mod time;
pub mod uuid;

pub use error::{Error, Excerpt};
pub use instant::parse_instant;
pub use layout::{Field, Layout, Node, Parts};
pub use state::{State, Status};
pub use time::{Clock, Now, UnixMs};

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
