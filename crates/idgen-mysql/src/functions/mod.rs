//! The SQL functions. Each gets its arguments already checked, and calls the core.
//!
//! `make build-mysql` puts each of them in install.sql and uninstall.sql.

mod mask;
mod operate;
mod snowflake;
mod text;
mod trigger;
mod uuid;
