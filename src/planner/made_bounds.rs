//! The results that `snowflake_floor` and its kin have given during the client's current statement.
//!
//! The planner computes a call with constant arguments before any hook or support function sees it.
//! Its result is then the only trace of the call in the query.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::collections::VecDeque;

use idgen_core::uuid::Uuid;
use pgrx::pg_sys::{self, Const, TimestampTz};

use crate::postgres::Local;

/// More than a query names. A call for each row of a table pushes out only the earlier ones.
const MOST: usize = 1024;

/// A key that stands for a time.
#[derive(Clone, Copy, PartialEq)]
pub struct Bound {
    pub omits_layout: bool,
}

struct Made {
    statement: TimestampTz,
    bounds: VecDeque<(u128, Bound)>,
}

static MADE: Local<RefCell<Made>> =
    Local::new(RefCell::new(Made { statement: 0, bounds: VecDeque::new() }));

fn of_this_statement<T>(work: impl FnOnce(&mut VecDeque<(u128, Bound)>) -> T) -> T {
    // SAFETY: reads a variable of this process.
    let statement = unsafe { pg_sys::GetCurrentStatementStartTimestamp() };
    let mut made = MADE.borrow_mut();
    if made.statement != statement {
        made.statement = statement;
        made.bounds.clear();
    }
    work(&mut made.bounds)
}

fn remember(value: u128, bound: Bound) {
    of_this_statement(|bounds| {
        bounds.truncate(MOST - 1);
        bounds.push_front((value, bound));
    });
}

/// Notes a result of `snowflake_floor`, `snowflake_ceil` or `snowflake_encode`, and hands it on.
pub fn snowflake_bound(id: i64, omits_layout: bool) -> i64 {
    // A time outside the layout gives one of these two, which a query may well name for itself.
    if id != 0 && id != i64::MAX {
        remember(id as u128, Bound { omits_layout });
    }
    id
}

/// Notes a result of `uuid_v7_floor` or `uuid_v7_ceil`, and hands it on.
pub fn uuid_bound(id: Uuid) -> Uuid {
    remember(id.as_u128(), Bound { omits_layout: false });
    id
}

#[inline(always)]
pub fn any() -> bool {
    let had_any = !MADE.borrow().bounds.is_empty();
    had_any && of_this_statement(|bounds| !bounds.is_empty())
}

/// # Safety
///
/// `constant` is valid.
pub unsafe fn find(constant: &Const) -> Option<Bound> {
    let value = match constant.consttype {
        _ if constant.constisnull => return None,
        pg_sys::INT8OID => constant.constvalue.value() as u128,
        // SAFETY: a uuid that is not NULL is 16 bytes, passed by reference.
        pg_sys::UUIDOID => u128::from_be_bytes(unsafe { *constant.constvalue.cast_mut_ptr() }),
        _ => return None,
    };
    of_this_statement(|bounds| bounds.iter().find(|made| made.0 == value).map(|made| made.1))
}
