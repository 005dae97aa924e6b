//! The SQL that `#[sql]` and `#[sql_row]` write, joined at compile time.
//!
//! It is kept in a section of the library, from which `make schema` writes the install and update
//! scripts. pgrx's own declarations cannot serve: they name the symbols themselves, and have
//! neither overloads nor comments.

use std::ffi::CString;

use idgen_core::Layout;
use idgen_core::text::{Ascii, Prefix};
use idgen_core::uuid::Uuid;

use super::{
    CText, Date, LocalTimestamp, MacAddress, Message, Optional, StoredLayout, Text, Timestamp,
};
use crate::error::Result;

/// A Rust type that stands for a SQL type.
pub trait SqlType {
    const SQL: &'static str;
}

macro_rules! sql_types {
    ($($sql:literal: $($rust:ty),+;)+) => {$($(
        impl SqlType for $rust {
            const SQL: &'static str = $sql;
        }
    )+)+};
}

sql_types! {
    "void": ();
    "boolean": bool;
    "integer": i32;
    "bigint": i64;
    "oid": pgrx::pg_sys::Oid;
    "timestamptz": Timestamp;
    "timestamp": LocalTimestamp;
    "date": Date;
    "uuid": Uuid;
    "macaddr": MacAddress;
    "text": Text<'_>, Prefix, String, &str;
    "jsonb": serde_json::Value;
    "bytea": &[u8], Vec<u8>;
    "cstring": CText<'_>, CString;
    "internal": Message<'_>;
    "@extschema@.snowflake_layout": Layout, StoredLayout;
}

impl<const N: usize> SqlType for Ascii<N> {
    const SQL: &'static str = "text";
}

impl<T: SqlType> SqlType for Option<T> {
    const SQL: &'static str = T::SQL;
}

impl<T: SqlType> SqlType for Optional<T> {
    const SQL: &'static str = T::SQL;
}

impl<T: SqlType> SqlType for Result<T> {
    const SQL: &'static str = T::SQL;
}

/// Like `concat!`, for any constant strings.
macro_rules! join {
    ($($piece:expr),*) => {{
        use $crate::server::declaration::{bytes, length};
        const PIECES: &[&str] = &[$($piece),*];
        match str::from_utf8(&const { bytes::<{ length(PIECES) }>(PIECES) }) {
            Ok(text) => text,
            Err(_) => unreachable!(),
        }
    }};
}
pub(crate) use join;

/// Joins constant strings, and keeps them in the section that scripts/schema reads.
macro_rules! declare {
    ($($piece:expr),*) => {
        #[allow(unsafe_code)]
        const _: () = {
            use $crate::server::declaration::{bytes, length};
            const PIECES: &[&str] = &[$($piece),*];
            #[used]
            #[cfg_attr(target_os = "linux", unsafe(link_section = ".idgen_sql"))]
            static SQL: [u8; length(PIECES)] = bytes(PIECES);
        };
    };
}
pub(crate) use declare;

pub const fn length(pieces: &[&str]) -> usize {
    match pieces {
        [first, rest @ ..] => first.len() + length(rest),
        [] => 0,
    }
}

pub const fn bytes<const N: usize>(mut pieces: &[&str]) -> [u8; N] {
    let mut joined = [0; N];
    let mut room = joined.as_mut_slice();
    while let [piece, later @ ..] = pieces {
        let (place, rest) = room.split_at_mut(piece.len());
        place.copy_from_slice(piece.as_bytes());
        (pieces, room) = (later, rest);
    }
    joined
}
