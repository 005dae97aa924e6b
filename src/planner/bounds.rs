//! One comparison of a key's time, and the bounds on the key that say the same.
#![allow(unsafe_code)]

use std::ffi::CStr;

use pgrx::pg_sys::{self, Node, Oid, PlannerInfo};
use pgrx::pg_sys::{
    BTEqualStrategyNumber as EQUAL, BTGreaterEqualStrategyNumber as AT_LEAST,
    BTGreaterStrategyNumber as GREATER, BTLessEqualStrategyNumber as AT_MOST,
    BTLessStrategyNumber as LESS,
};

use super::foreign;
use super::privileges::may_call;
use super::time_call::{Kind, TimeCall};
use crate::postgres::tree::{self, cast, constant_of, members};

/// `call <strategy> at`, where `at` is the same for all of the table's rows.
///
/// `at` is a valid expression, and `root` is as a [`Builder`] needs it.
pub struct Comparison {
    root: *mut PlannerInfo,
    call: TimeCall,
    strategy: u32,
    at: *mut Node,
    /// Whether `at` comes from another table of the query.
    is_join: bool,
}

impl Comparison {
    /// # Safety
    ///
    /// Both pointers are valid for as long as the result is used, and `root` is reading up on its
    /// tables.
    pub unsafe fn of(
        root: *mut PlannerInfo,
        expression: *mut Node,
        table: pg_sys::Index,
    ) -> Option<Self> {
        // SAFETY: by the caller's promise.
        let operation = unsafe { cast::<pg_sys::OpExpr>(expression) }?;
        // SAFETY: an operator's `args` is a list of expressions.
        let &[left, right] = (unsafe { members::<Node>(operation.args) }) else { return None };
        // SAFETY: both sides are valid, as parts of the expression.
        let (call, at, is_swapped) = unsafe {
            match TimeCall::of(left, table) {
                Some(call) => (call, right, false),
                None => (TimeCall::of(right, table)?, left, true),
            }
        };
        // The family also compares with `date` and `timestamp`.
        let family = tree::btree_family(pg_sys::TIMESTAMPTZOID);
        // SAFETY: called within a transaction.
        let strategy =
            match unsafe { pg_sys::get_op_opfamily_strategy(operation.opno, family) } as u32 {
                0 => return None,
                strategy if is_swapped => LESS + GREATER - strategy,
                strategy => strategy,
            };

        let inputs = tree::list_of([at].into_iter().chain(call.layout())).cast();
        // SAFETY: `root` is valid, and `inputs` lists parts of the expression. An empty set is
        // null, which the `bms` functions take.
        unsafe {
            let tables = pg_sys::pull_varnos(root, inputs);
            let is_join = pg_sys::bms_num_members(tables) > 0;
            let varies = pg_sys::bms_is_member(table as i32, tables)
                || pg_sys::contain_volatile_functions(inputs)
                || pg_sys::contain_subplans(inputs);
            // An equality between tables can be hashed as it is, which bounds cannot.
            let is_usable =
                !(varies || is_join && strategy == EQUAL) && may_call(root, call.function());
            is_usable.then_some(Self { root, call, strategy, at, is_join })
        }
    }

    pub fn call(&self) -> TimeCall {
        self.call
    }

    pub fn is_join(&self) -> bool {
        self.is_join
    }

    pub fn builder(&self) -> Builder {
        Builder { root: self.root, call: self.call }
    }

    pub fn limits_from_below(&self) -> bool {
        self.strategy >= EQUAL
    }

    pub fn limits_from_above(&self) -> bool {
        self.strategy <= EQUAL
    }

    /// Conditions on the key that hold for just those keys that have a time and meet this one.
    pub fn bounds(&self) -> Option<Vec<*mut Node>> {
        let (builder, mut bounds) = (self.builder(), Vec::new());
        // SAFETY: `self.at` is a valid expression, and so is a call that is made of it.
        unsafe {
            let at = match pg_sys::exprType(self.at) {
                pg_sys::TIMESTAMPTZOID => self.at,
                _ => builder.private_call(c"as_timestamptz", vec![self.at])?,
            };
            let inclusive = !matches!(self.strategy, LESS | GREATER);
            if self.limits_from_below() {
                bounds.push(builder.bound(AT_LEAST, at, inclusive)?);
            }
            if self.limits_from_above() {
                bounds.push(builder.bound(AT_MOST, at, inclusive)?);
            }
        }
        Some(bounds)
    }
}

/// Makes conditions on the key of one call.
///
/// `root` is valid and is reading up on its tables, and the call is from its query.
pub struct Builder {
    root: *mut PlannerInfo,
    call: TimeCall,
}

impl Builder {
    /// What keeps out the keys that have no time, which the original condition never let through:
    /// UUIDs of other versions, and numbers outside the layout on a side that has no bound yet.
    pub fn guards(&self, has_lower: bool, has_upper: bool) -> Vec<*mut Node> {
        if self.call.kind() == Kind::Uuid {
            // SAFETY: the test is allocated zeroed and with its own tag. The call is valid.
            unsafe {
                let test = pgrx::PgBox::<pg_sys::NullTest>::alloc_node(pg_sys::NodeTag::T_NullTest);
                let test = &mut *test.into_pg();
                test.arg = tree::duplicate(self.call.expression()).cast();
                (test.nulltesttype, test.location) = (pg_sys::NullTestType::IS_NOT_NULL, -1);
                return vec![std::ptr::from_mut(test).cast()];
            }
        }
        let infinity = |value| tree::constant(pg_sys::TIMESTAMPTZOID, value);
        // SAFETY: `infinity` gives a valid constant, and `bound` a valid expression.
        unsafe {
            let lower = (!has_lower).then(|| self.bound(AT_LEAST, infinity(i64::MIN), true));
            let upper = (!has_upper).then(|| self.bound(AT_MOST, infinity(i64::MAX), true));
            let upper = upper.flatten().filter(|bound| !is_largest_bigint(*bound));
            lower.flatten().into_iter().chain(upper).collect()
        }
    }

    /// Whether the guard that this comparison may need on its open side can be made: the role may
    /// call its function, and no foreign server would be asked to.
    pub fn can_guard(&self, comparison: &Comparison) -> bool {
        let side = if comparison.limits_from_below() { AT_MOST } else { AT_LEAST };
        let at = tree::constant(pg_sys::TIMESTAMPTZOID, 0);
        // SAFETY: `at`, the call's layout and the guard are valid, and `root` is reading up on the
        // tables that they refer to.
        unsafe {
            match (self.call.kind(), self.call.layout()) {
                (Kind::Uuid, _) => true,
                (_, Some(layout)) if cast::<pg_sys::Const>(layout).is_none() => self
                    .bound(side, at, true)
                    .is_some_and(|guard| !foreign::may_send_our_function(self.root, guard)),
                _ => self.limit(side, at, true).is_some(),
            }
        }
    }

    /// `key >= the first key from that time`, or `key <= the last key up to it`.
    ///
    /// # Safety
    ///
    /// `at` is a valid expression.
    unsafe fn bound(&self, side: u32, at: *mut Node, inclusive: bool) -> Option<*mut Node> {
        // SAFETY: `at`, the call's key and `root` are valid, and so is what is made of them.
        unsafe {
            let limit = self.limit(side, at, inclusive)?;
            let bound = tree::comparison(tree::duplicate(self.call.key()), side, limit);
            Some(pg_sys::eval_const_expressions(self.root, bound))
        }
    }

    /// # Safety
    ///
    /// `at` is a valid expression.
    unsafe fn limit(&self, side: u32, at: *mut Node, inclusive: bool) -> Option<*mut Node> {
        let name = match (self.call.kind(), side) {
            (Kind::Snowflake, AT_LEAST) => c"snowflake_from",
            (Kind::Snowflake, _) => c"snowflake_to",
            (Kind::Uuid, AT_LEAST) => c"uuid_v7_from",
            (Kind::Uuid, _) => c"uuid_v7_to",
        };
        // SAFETY: `at`, the new constant and the call's layout are valid expressions.
        unsafe {
            let arguments = [at, pg_sys::makeBoolConst(inclusive, false)];
            self.private_call(name, arguments.into_iter().chain(self.call.layout()).collect())
        }
    }

    /// A call of one of our private functions, if the role may make it.
    ///
    /// # Safety
    ///
    /// The arguments are valid expressions.
    unsafe fn private_call(&self, name: &CStr, arguments: Vec<*mut Node>) -> Option<*mut Node> {
        // SAFETY: the arguments and `root` are valid.
        unsafe {
            let types: Vec<Oid> = arguments.iter().map(|it| pg_sys::exprType(*it)).collect();
            let function = tree::private_function(self.call.function(), name, &types)?;
            may_call(self.root, function)
                .then(|| tree::call(function, arguments.into_iter().map(|it| tree::duplicate(it))))
        }
    }
}

/// # Safety
///
/// `bound` is a valid expression.
unsafe fn is_largest_bigint(bound: *mut Node) -> bool {
    // SAFETY: by the caller's promise.
    unsafe { constant_of(bound) }.is_some_and(|limit| limit.constvalue.value() as i64 == i64::MAX)
}
