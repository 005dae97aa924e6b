//! Snowflake IDs and RFC 9562 UUIDs, apart from any server.
//!
//! A program keeps one [`State`] where all its threads see it, and gives each thread a
//! [`snowflake::Generator`]. A [`snowflake::Host`] supplies the clock and a place on disk for the
//! durable mark, which keeps IDs rising across restarts. A database server implements that trait
//! itself, and other programs can use [`snowflake::SystemHost`].
//!
//! ```
//! use idgen_core::snowflake::{Generator, SystemHost};
//! use idgen_core::{Layout, Node, State};
//!
//! # let folder = tempfile::tempdir()?;
//! # let random = 0x5eed;
//! let host = SystemHost::new(folder.path().join("ids.mark"));
//! let state = Box::<State>::default();
//! state.seed(random);
//!
//! let mut generator = Generator::new(&state);
//! let request = (Layout::TWITTER, Node { dc: 1, worker: 3 });
//! let first = generator.draw(&host, request)?;
//! let second = generator.draw(&host, request)?;
//!
//! assert!(first < second);
//! assert_eq!(Layout::TWITTER.decode(second)?.node.worker, 3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The glossary in docs/internals.md defines the words that these pages use in a sense of their
//! own: life, position, window, ledger, mark and lead.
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
