//! Loadable functions for MySQL and MariaDB.
//!
//! `functions` declares each SQL function as a typed Rust function with the attribute
//! [`udf`](idgen_macros::udf), and `arguments` says how an SQL value becomes each of their types.
//! `host` gives idgen-core its clock and its mark, and `server` is all that touches the server or
//! raw memory.
//!
//! The mark is a time, kept in a file, that no Snowflake ID has reached. After a restart the
//! generator starts from it, so IDs keep rising even if the clock went back.
#![deny(unsafe_code)]

mod arguments;
mod catch_up;
mod checks;
mod datetime;
mod error;
mod files;
mod functions;
mod host;
mod local_time;
mod mark;
mod permission;
mod replication;
#[allow(unsafe_code)]
mod server;
mod sql_text;
