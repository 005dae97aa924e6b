//! Snowflake IDs and UUIDs made inside PostgreSQL.
//!
//! `functions` declares the SQL functions, in one thin file for each topic. `server` holds all
//! that touches PostgreSQL, and with it all `unsafe`.
#![deny(unsafe_code)]

mod clones;
mod error;
mod functions;
mod node;
mod random;
#[allow(unsafe_code)]
mod server;
