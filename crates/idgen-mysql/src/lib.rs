//! Loadable functions for MySQL and MariaDB.
//!
//! `exports` lists the functions, `functions` holds their bodies, and `server` is all that
//! touches the server or raw memory.
#![deny(unsafe_code)]

mod datetime;
mod error;
mod exports;
mod functions;
mod host;
mod mark;
#[allow(unsafe_code)]
mod server;
