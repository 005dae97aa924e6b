//! A column's default, if it is a call of `snowflake_next`.
#![allow(unsafe_code)]

use std::ptr::null_mut;

use idgen_core::Layout;
use pgrx::PgRelation;
use pgrx::pg_sys::{self, AttrNumber, FuncExpr, Node};

use crate::postgres::tree::{self, cast, default_of, members};

pub struct SnowflakeDefault {
    layout: Option<Layout>,
}

impl SnowflakeDefault {
    pub fn of(table: &PgRelation, column: AttrNumber) -> Option<Self> {
        let mut default = default_of(table, column)?;
        // SAFETY: the default is null, or an expression that the server has just made.
        let call = unsafe {
            while let Some(inner) = tree::under_cast(default) {
                default = inner;
            }
            cast::<FuncExpr>(default)?
        };
        let place = match tree::symbol(call.funcid).as_slice() {
            b"pg_idgen_snowflake_next" => 2,
            b"pg_idgen_snowflake_next_from_settings" => 0,
            _ => return None,
        };
        // SAFETY: a call's `args` is a list of expressions.
        let arguments = unsafe { members::<Node>(call.args) };
        // Arguments may have been given by name, in any order.
        let named = arguments.iter().find_map(|argument| {
            // SAFETY: the argument is from that list.
            unsafe { cast::<pg_sys::NamedArgExpr>(*argument) }
                .filter(|named| named.argnumber == place as i32)
        });
        let by_place = arguments.get(place).copied();
        let argument = named.map(|named| named.arg.cast()).or(by_place);
        // SAFETY: the symbol tells that the argument at this place is a layout.
        let layout = argument.map_or(Some(Layout::TWITTER), |it| unsafe { value_of(it) });
        Some(Self { layout })
    }

    /// The layout, unless the default computes it.
    pub fn constant_layout(&self) -> Option<Layout> {
        self.layout
    }
}

/// # Safety
///
/// `layout` is a valid expression of the type `snowflake_layout`.
unsafe fn value_of(mut layout: *mut Node) -> Option<Layout> {
    // SAFETY: the expression is valid. A layout that is not NULL is 16 bytes, passed by reference.
    unsafe {
        // A dump from the plain-SQL edition has the layout as text under a cast.
        if tree::under_cast(layout).is_some_and(|text| cast::<pg_sys::Const>(text).is_some()) {
            layout = pg_sys::eval_const_expressions(null_mut(), layout);
        }
        let value = cast::<pg_sys::Const>(layout).filter(|it| !it.constisnull)?;
        Layout::from_bytes(&*value.constvalue.cast_mut_ptr::<[u8; 16]>()).ok()
    }
}
