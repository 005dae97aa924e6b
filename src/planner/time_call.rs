//! A call of `snowflake_time` or `uuid_v7_time` on a column.
#![allow(unsafe_code)]

use pgrx::pg_sys::{self, Node, Oid};

use crate::postgres::tree::{self, cast, members};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Snowflake,
    Uuid,
}

/// Its pointers are to a valid call and to that call's arguments.
#[derive(Clone, Copy)]
pub struct TimeCall {
    kind: Kind,
    expression: *mut Node,
    function: Oid,
    key: *mut Node,
    layout: Option<*mut Node>,
}

impl TimeCall {
    /// The expression, if it reads the time of a column of the query's table number `table`.
    ///
    /// # Safety
    ///
    /// `expression` is valid for as long as the result is used.
    pub unsafe fn of(expression: *mut Node, table: pg_sys::Index) -> Option<Self> {
        // SAFETY: by the caller's promise.
        let call = unsafe { cast::<pg_sys::FuncExpr>(expression) }?;
        // SAFETY: a call's `args` is a list of expressions.
        let (&key, rest) = unsafe { members::<Node>(call.args) }.split_first()?;
        // SAFETY: the key is one of those.
        let is_of_table = i64::from(unsafe { tree::column(key) }?.varno) == i64::from(table);
        if call.funcresulttype != pg_sys::TIMESTAMPTZOID || !is_of_table {
            return None;
        }
        let kind = match tree::symbol(call.funcid).as_slice() {
            b"pg_idgen_snowflake_time" => Kind::Snowflake,
            b"pg_idgen_uuid_v7_time" => Kind::Uuid,
            _ => return None,
        };
        Some(Self { kind, expression, function: call.funcid, key, layout: rest.first().copied() })
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    pub fn expression(&self) -> *mut Node {
        self.expression
    }

    pub fn function(&self) -> Oid {
        self.function
    }

    pub fn key(&self) -> *mut Node {
        self.key
    }

    pub fn layout(&self) -> Option<*mut Node> {
        self.layout
    }

    /// # Safety
    ///
    /// `other` is a valid expression.
    pub unsafe fn is(&self, other: *mut Node) -> bool {
        // SAFETY: both expressions are valid.
        unsafe { pg_sys::equal(self.expression.cast(), other.cast()) }
    }
}
