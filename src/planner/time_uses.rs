//! The places where a query takes a column's keys for times: it decodes them, or compares them with
//! a bound such as `snowflake_floor`.
#![allow(unsafe_code)]

use std::collections::HashSet;
use std::ffi::c_void;

use pgrx::pg_sys::{self, Node, PlannerInfo, Query, RTEKind, RangeTblEntry};

use super::column::Column;
use super::conditions;
use super::origin::Origins;
use super::scope::Scope;
use crate::postgres::tree::{self, cast, members};

#[derive(Clone, Copy, PartialEq)]
pub struct TimeUse {
    pub column: Column,
    pub omits_layout: bool,
    /// Whether it reads the node and the sequence number too.
    pub reads_all_fields: bool,
}

/// The uses in the query itself. Each subquery gets its own turn with the planner.
///
/// # Safety
///
/// `root` is valid.
pub unsafe fn in_query(root: *mut PlannerInfo) -> Vec<TimeUse> {
    // SAFETY: `root` outlives the search, which is what `visit` is given. The server's walk knows a
    // list of `AppendRelInfo`.
    unsafe {
        let mut search = Search::new(root, false);
        search.query((*root).parse);
        // The results of a UNION ALL's members have moved here.
        visit((*root).append_rel_list.cast(), (&raw mut search).cast());
        search.found
    }
}

/// The uses that can decide which rows a statement changes, those in its subqueries included.
///
/// # Safety
///
/// `root` is valid.
pub unsafe fn in_choice_of_rows(root: *mut PlannerInfo) -> Vec<TimeUse> {
    // SAFETY: `root` outlives the search. The copy of its query is only read, during the walk.
    unsafe {
        let mut search = Search::new(root, true);
        search.query(&mut Query { returningList: std::ptr::null_mut(), ..*(*root).parse });
        search.found
    }
}

/// A walk over a query. `scope` is that of the query or subquery that the walk is in.
struct Search {
    scope: Scope,
    enters_subqueries: bool,
    entered: HashSet<*mut Query>,
    found: Vec<TimeUse>,
}

impl Search {
    /// # Safety
    ///
    /// `root` is valid for as long as the result is used.
    unsafe fn new(root: *mut PlannerInfo, enters_subqueries: bool) -> Self {
        let (entered, found) = Default::default();
        // SAFETY: by the caller's promise.
        Self { scope: unsafe { Scope::of(root) }, enters_subqueries, entered, found }
    }

    /// # Safety
    ///
    /// `query` is valid, and is the scope's query or a copy of it.
    unsafe fn query(&mut self, query: *mut Query) {
        let flags = pg_sys::QTW_IGNORE_CTE_SUBQUERIES
            | pg_sys::QTW_IGNORE_JOINALIASES
            | pg_sys::QTW_EXAMINE_RTES_BEFORE;
        // SAFETY: the query is valid. `visit` gets this search, which is not used here meanwhile.
        unsafe {
            pg_sys::query_tree_walker(query, Some(visit), (&raw mut *self).cast(), flags as i32)
        };
    }

    fn subquery(&mut self, find: impl FnOnce(&Scope) -> Option<Scope>) {
        let inner = self.enters_subqueries.then(|| find(&self.scope)).flatten();
        let inner = inner.filter(|inner| !inner.query().is_null());
        if let Some(inner) = inner.filter(|inner| self.entered.insert(inner.query())) {
            let outer = std::mem::replace(&mut self.scope, inner);
            // SAFETY: a scope's query is valid unless it is null, which was tested.
            unsafe { self.query(self.scope.query()) };
            self.scope = outer;
        }
    }

    /// # Safety
    ///
    /// `call` is a valid expression of the scope's query.
    unsafe fn call(&mut self, call: &pg_sys::FuncExpr) {
        let reads_all_fields = match tree::symbol(call.funcid).as_slice() {
            b"pg_idgen_snowflake_time" => false,
            b"pg_idgen_snowflake_decode" => true,
            _ => return,
        };
        // SAFETY: a call's `args` is a list of expressions of the same query.
        unsafe {
            let arguments = members::<Node>(call.args);
            for key in arguments.iter().filter(|it| pg_sys::exprType(**it) == pg_sys::INT8OID) {
                let key = Origins::of(*key, &self.scope);
                self.note(&key, arguments.len() == 1, reads_all_fields);
            }
        }
    }

    /// # Safety
    ///
    /// `comparison` is a valid expression of the scope's query.
    unsafe fn comparison(&mut self, comparison: &pg_sys::OpExpr) {
        // SAFETY: an operator's `args` is a list of expressions.
        let &[left, right] = (unsafe { members::<Node>(comparison.args) }) else { return };
        let types = [pg_sys::INT8OID, pg_sys::UUIDOID, pg_sys::INT8RANGEOID];
        // SAFETY: it is given only the two sides, which are valid.
        let type_of = |side| unsafe { pg_sys::exprType(side) };
        if ![left, right].iter().any(|side| types.contains(&type_of(*side))) {
            return;
        }
        // SAFETY: both sides are expressions of the scope's query.
        let [left_side, right_side] =
            [left, right].map(|side| unsafe { Origins::of(side, &self.scope) });
        for (key, other) in [(&left_side, &right_side), (&right_side, &left_side)] {
            other.bounds.iter().for_each(|bound| self.note(key, bound.omits_layout, false));
        }
        // The call that this has replaced was checked for its layout beforehand.
        if conditions::is_replacement(comparison) && type_of(left) == pg_sys::INT8OID {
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
///
/// # Safety
///
/// `context` points to a [`Search`], and `item` is null or a valid part of its scope's query.
#[pgrx::pg_guard]
unsafe extern "C-unwind" fn visit(item: *mut Node, context: *mut c_void) -> bool {
    // SAFETY: by the caller's promise. It is last used before `context` is passed on.
    let search = unsafe { &mut *context.cast::<Search>() };
    // SAFETY: each tag is checked, and so is the kind of an entry. The walker takes null, and
    // passes on only parts of `item`.
    unsafe {
        if let Some(entry) = cast::<RangeTblEntry>(item) {
            if entry.rtekind == RTEKind::RTE_CTE {
                search.subquery(|scope| scope.with_query(entry));
            }
            return false;
        } else if cast::<Query>(item).is_some() {
            search.subquery(|scope| Some(scope.enter(item.cast())));
            return false;
        } else if let Some(plan) = cast::<pg_sys::SubPlan>(item) {
            search.subquery(|scope| scope.subplan(plan));
        } else if let Some(parameter) = cast::<pg_sys::Param>(item) {
            if parameter.paramkind == pg_sys::ParamKind::PARAM_EXEC {
                search.subquery(|scope| scope.setter_of(parameter.paramid));
            }
        } else if let Some(call) = cast::<pg_sys::FuncExpr>(item) {
            search.call(call);
        } else if let Some(operation) = cast::<pg_sys::OpExpr>(item)
            && operation.opresulttype == pg_sys::BOOLOID
        {
            search.comparison(operation);
        }
        pg_sys::expression_tree_walker(item, Some(visit), context)
    }
}
