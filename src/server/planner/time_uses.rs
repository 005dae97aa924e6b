//! The places where a query takes a column's keys for times: it decodes them, or compares them with
//! a bound such as `snowflake_floor`.

use std::collections::HashSet;
use std::ffi::c_void;

use pgrx::pg_sys::{self, Node, PlannerInfo, Query, RTEKind, RangeTblEntry};

use super::column::Column;
use super::conditions;
use super::nodes::{self, cast, members};
use super::origin::Origins;
use super::scope::Scope;

#[derive(Clone, Copy, PartialEq)]
pub struct TimeUse {
    pub column: Column,
    pub omits_layout: bool,
    /// Whether it reads the node and the sequence number too.
    pub reads_all_fields: bool,
}

/// The uses in the query itself. Each subquery gets its own turn with the planner.
pub unsafe fn in_query(root: *mut PlannerInfo) -> Vec<TimeUse> {
    let mut search = Search::new(root, false);
    search.query((*root).parse);
    // The results of a UNION ALL's members have moved here.
    visit((*root).append_rel_list.cast(), (&raw mut search).cast());
    search.found
}

/// The uses that can decide which rows a statement changes, those in its subqueries included.
pub unsafe fn in_choice_of_rows(root: *mut PlannerInfo) -> Vec<TimeUse> {
    let mut search = Search::new(root, true);
    search.query(&mut Query { returningList: std::ptr::null_mut(), ..*(*root).parse });
    search.found
}

struct Search {
    scope: Scope,
    enters_subqueries: bool,
    entered: HashSet<*mut Query>,
    found: Vec<TimeUse>,
}

impl Search {
    unsafe fn new(root: *mut PlannerInfo, enters_subqueries: bool) -> Self {
        let (entered, found) = Default::default();
        Self { scope: Scope::of(root), enters_subqueries, entered, found }
    }

    unsafe fn query(&mut self, query: *mut Query) {
        let flags = pg_sys::QTW_IGNORE_CTE_SUBQUERIES
            | pg_sys::QTW_IGNORE_JOINALIASES
            | pg_sys::QTW_EXAMINE_RTES_BEFORE;
        pg_sys::query_tree_walker(query, Some(visit), (&raw mut *self).cast(), flags as i32);
    }

    unsafe fn subquery(&mut self, find: impl FnOnce(&Scope) -> Option<Scope>) {
        let inner = self.enters_subqueries.then(|| find(&self.scope)).flatten();
        if let Some(inner) = inner.filter(|inner| self.entered.insert(inner.query())) {
            let outer = std::mem::replace(&mut self.scope, inner);
            self.query(self.scope.query());
            self.scope = outer;
        }
    }

    unsafe fn call(&mut self, call: &pg_sys::FuncExpr) {
        let reads_all_fields = match nodes::symbol(call.funcid) {
            b"pg_idgen_snowflake_time" => false,
            b"pg_idgen_snowflake_decode" => true,
            _ => return,
        };
        let arguments = members::<Node>(call.args);
        for key in arguments.iter().filter(|it| pg_sys::exprType(**it) == pg_sys::INT8OID) {
            let key = Origins::of(*key, &self.scope);
            self.note(&key, arguments.len() == 1, reads_all_fields);
        }
    }

    unsafe fn comparison(&mut self, comparison: &pg_sys::OpExpr) {
        let &mut [left, right] = members::<Node>(comparison.args) else { return };
        let types = [pg_sys::INT8OID, pg_sys::UUIDOID, pg_sys::INT8RANGEOID];
        if ![left, right].iter().any(|side| types.contains(&pg_sys::exprType(*side))) {
            return;
        }
        let [left_side, right_side] = [left, right].map(|side| Origins::of(side, &self.scope));
        for (key, other) in [(&left_side, &right_side), (&right_side, &left_side)] {
            other.bounds.iter().for_each(|bound| self.note(key, bound.omits_layout, false));
        }
        // The call that this has replaced was checked for its layout beforehand.
        if conditions::is_replacement(comparison) && pg_sys::exprType(left) == pg_sys::INT8OID {
            self.note(&left_side, false, false);
        }
    }

    fn note(&mut self, key: &Origins, omits_layout: bool, reads_all_fields: bool) {
        for &column in &key.columns {
            let found = TimeUse { column, omits_layout, reads_all_fields };
            if !self.found.contains(&found) {
                self.found.push(found);
            }
        }
    }
}

/// Always gives false, which lets the server's walk go on.
#[pgrx::pg_guard]
unsafe extern "C-unwind" fn visit(node: *mut Node, context: *mut c_void) -> bool {
    let search = &mut *context.cast::<Search>();
    if let Some(entry) = cast::<RangeTblEntry>(node) {
        if entry.rtekind == RTEKind::RTE_CTE {
            search.subquery(|scope| scope.with_query(entry));
        }
        return false;
    } else if let Some(query) = cast::<Query>(node) {
        search.subquery(|scope| Some(scope.enter(query)));
        return false;
    } else if let Some(plan) = cast::<pg_sys::SubPlan>(node) {
        search.subquery(|scope| scope.subplan(plan));
    } else if let Some(parameter) = cast::<pg_sys::Param>(node) {
        if parameter.paramkind == pg_sys::ParamKind::PARAM_EXEC {
            search.subquery(|scope| scope.setter_of(parameter.paramid));
        }
    } else if let Some(call) = cast::<pg_sys::FuncExpr>(node) {
        search.call(call);
    } else if let Some(operation) = cast::<pg_sys::OpExpr>(node)
        && operation.opresulttype == pg_sys::BOOLOID
    {
        search.comparison(operation);
    }
    pg_sys::expression_tree_walker(node, Some(visit), context)
}
