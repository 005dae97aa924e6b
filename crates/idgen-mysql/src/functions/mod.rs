//! The SQL functions. Each gets its arguments already checked, and calls the core.
//!
//! After adding one, run `make schema-mysql` to put it in install.sql and uninstall.sql.

mod mask;
mod operate;
mod snowflake;
mod text;
mod trigger;
mod uuid;
