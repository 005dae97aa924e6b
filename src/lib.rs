//! Snowflake IDs and UUIDs made inside PostgreSQL.
//!
//! Each feature has a folder, and `postgres` is the glue to the server that they all use. A file
//! may hold `unsafe` only if it begins with `#![allow(unsafe_code)]`.
//!
//! The name of a `#[sql]` function is its C symbol. The catalogs of older releases name those
//! symbols, so a released function keeps its name, its argument types and its result.
#![deny(unsafe_code)]
// For `cargo pgrx`, the compiler copies the install script into the library byte by byte. The
// script is so long that the compiler would take that for an endless loop.
#![cfg_attr(feature = "cargo-pgrx", allow(long_running_const_eval))]

mod check;
mod citus;
mod clones;
mod error;
mod init;
mod mark;
mod masking;
mod planner;
mod postgres;
mod random;
mod snowflake;
mod text;
mod uuid;
