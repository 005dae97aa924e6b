//! The type `snowflake_layout`. sql/extension/layout.sql puts these functions together into the type and its
//! operators.

use std::ffi::CString;

use idgen_core::Layout;
use idgen_macros::sql;

use crate::error::Result;
use crate::postgres::{CText, Message, StoredLayout};

/// Text input of `snowflake_layout`.
#[sql(name = "snowflake_layout_in", immutable, strict, parallel_safe, unnamed)]
fn layout_in(text: CText) -> Result<Layout> {
    Ok(Layout::from_text(text.0.for_parser())?)
}

/// Text output of `snowflake_layout`.
#[sql(name = "snowflake_layout_out", immutable, strict, parallel_safe, unnamed)]
fn layout_out(layout: Layout) -> CString {
    CString::new(layout.to_string()).expect("a layout prints no zero byte")
}

/// Binary input of `snowflake_layout`.
#[sql(name = "snowflake_layout_recv", immutable, strict, parallel_safe, unnamed)]
fn layout_recv(message: Message) -> Result<Layout> {
    Ok(Layout::from_bytes(message.0)?)
}

/// Binary output of `snowflake_layout`.
#[sql(name = "snowflake_layout_send", immutable, strict, parallel_safe, unnamed)]
fn layout_send(layout: StoredLayout) -> Vec<u8> {
    layout.bytes().to_vec()
}

/// Implementation of the `=` operator.
#[sql(name = "snowflake_layout_eq", immutable, strict, parallel_safe, unnamed)]
fn layout_eq(left: StoredLayout, right: StoredLayout) -> bool {
    left == right
}

/// Implementation of the `<>` operator.
#[sql(name = "snowflake_layout_ne", immutable, strict, parallel_safe, unnamed)]
fn layout_ne(left: StoredLayout, right: StoredLayout) -> bool {
    left != right
}
