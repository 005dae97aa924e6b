//! One comparison of a key's time, and the bounds on the key that say the same.

use std::ffi::CStr;

use pgrx::pg_sys::{self, Node, Oid, PlannerInfo};
use pgrx::pg_sys::{
    BTEqualStrategyNumber as EQUAL, BTGreaterEqualStrategyNumber as AT_LEAST,
    BTGreaterStrategyNumber as GREATER, BTLessEqualStrategyNumber as AT_MOST,
    BTLessStrategyNumber as LESS,
};

use super::foreign;
use super::nodes::{self, cast, constant_of, members};
use super::privileges::may_call;
use super::time_call::{Kind, TimeCall};

/// `call <strategy> at`, where `at` is the same for all of the table's rows.
pub struct Comparison {
    pub call: TimeCall,
    strategy: u32,
    at: *mut Node,
    /// Whether `at` comes from another table of the query.
    pub is_join: bool,
}

impl Comparison {
    pub unsafe fn of(
        root: *mut PlannerInfo,
        node: *mut Node,
        table: pg_sys::Index,
    ) -> Option<Self> {
        let operation = cast::<pg_sys::OpExpr>(node)?;
        let &mut [left, right] = members::<Node>(operation.args) else { return None };
        let (call, at, is_swapped) = match TimeCall::of(left, table) {
            Some(call) => (call, right, false),
            None => (TimeCall::of(right, table)?, left, true),
        };
        // The family also compares with `date` and `timestamp`.
        let family = nodes::btree_family(pg_sys::TIMESTAMPTZOID);
        let strategy = match pg_sys::get_op_opfamily_strategy(operation.opno, family) as u32 {
            0 => return None,
            strategy if is_swapped => LESS + GREATER - strategy,
            strategy => strategy,
        };

        let inputs = nodes::list_of([at].into_iter().chain(call.layout)).cast();
        let tables = pg_sys::pull_varnos(root, inputs);
        let is_join = pg_sys::bms_num_members(tables) > 0;
        let varies = pg_sys::bms_is_member(table as i32, tables)
            || pg_sys::contain_volatile_functions(inputs)
            || pg_sys::contain_subplans(inputs);
        // An equality between tables can be hashed as it is, which bounds cannot.
        let is_usable = !(varies || is_join && strategy == EQUAL) && may_call(root, call.function);
        is_usable.then_some(Self { call, strategy, at, is_join })
    }

    pub fn limits_from_below(&self) -> bool {
        self.strategy >= EQUAL
    }

    pub fn limits_from_above(&self) -> bool {
        self.strategy <= EQUAL
    }

    /// Conditions on the key that hold for just those keys that have a time and meet this one.
    pub unsafe fn bounds(&self, root: *mut PlannerInfo) -> Option<Vec<*mut Node>> {
        let (builder, mut bounds) = (Builder { root, call: self.call }, Vec::new());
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
        Some(bounds)
    }
}

/// Makes conditions on the key of one call.
pub struct Builder {
    pub root: *mut PlannerInfo,
    pub call: TimeCall,
}

impl Builder {
    /// What keeps out the keys that have no time, which the original condition never let through:
    /// UUIDs of other versions, and numbers outside the layout on a side that has no bound yet.
    pub unsafe fn guards(&self, has_lower: bool, has_upper: bool) -> Vec<*mut Node> {
        if self.call.kind == Kind::Uuid {
            let test = pgrx::PgBox::<pg_sys::NullTest>::alloc_node(pg_sys::NodeTag::T_NullTest);
            let test = &mut *test.into_pg();
            test.arg = nodes::copy(self.call.node).cast();
            (test.nulltesttype, test.location) = (pg_sys::NullTestType::IS_NOT_NULL, -1);
            return vec![std::ptr::from_mut(test).cast()];
        }
        let infinity = |value| nodes::constant(pg_sys::TIMESTAMPTZOID, value);
        let lower = (!has_lower).then(|| self.bound(AT_LEAST, infinity(i64::MIN), true));
        let upper = (!has_upper).then(|| self.bound(AT_MOST, infinity(i64::MAX), true));
        let upper = upper.flatten().filter(|bound| !is_largest_bigint(*bound));
        lower.flatten().into_iter().chain(upper).collect()
    }

    /// Whether the guard that this comparison may need on its open side can be made: the role may
    /// call its function, and no foreign server would be asked to.
    pub unsafe fn can_guard(&self, comparison: &Comparison) -> bool {
        let side = if comparison.limits_from_below() { AT_MOST } else { AT_LEAST };
        let at = nodes::constant(pg_sys::TIMESTAMPTZOID, 0);
        match (self.call.kind, self.call.layout) {
            (Kind::Uuid, _) => true,
            (_, Some(layout)) if cast::<pg_sys::Const>(layout).is_none() => self
                .bound(side, at, true)
                .is_some_and(|guard| !foreign::may_send_our_function(self.root, guard)),
            _ => self.limit(side, at, true).is_some(),
        }
    }

    /// `key >= the first key from that time`, or `key <= the last key up to it`.
    unsafe fn bound(&self, side: u32, at: *mut Node, inclusive: bool) -> Option<*mut Node> {
        let limit = self.limit(side, at, inclusive)?;
        let bound = nodes::comparison(nodes::copy(self.call.key), side, limit);
        Some(pg_sys::eval_const_expressions(self.root, bound))
    }

    unsafe fn limit(&self, side: u32, at: *mut Node, inclusive: bool) -> Option<*mut Node> {
        let name = match (self.call.kind, side) {
            (Kind::Snowflake, AT_LEAST) => c"snowflake_from",
            (Kind::Snowflake, _) => c"snowflake_to",
            (Kind::Uuid, AT_LEAST) => c"uuid_v7_from",
            (Kind::Uuid, _) => c"uuid_v7_to",
        };
        let arguments = [at, pg_sys::makeBoolConst(inclusive, false)];
        self.private_call(name, arguments.into_iter().chain(self.call.layout).collect())
    }

    /// A call of one of our private functions, if the role may make it.
    unsafe fn private_call(&self, name: &CStr, arguments: Vec<*mut Node>) -> Option<*mut Node> {
        let types: Vec<Oid> = arguments.iter().map(|it| pg_sys::exprType(*it)).collect();
        let function = nodes::private_function(self.call.function, name, &types)?;
        may_call(self.root, function)
            .then(|| nodes::call(function, arguments.into_iter().map(|it| nodes::copy(it))))
    }
}

unsafe fn is_largest_bigint(bound: *mut Node) -> bool {
    constant_of(bound).is_some_and(|limit| limit.constvalue.value() as i64 == i64::MAX)
}
