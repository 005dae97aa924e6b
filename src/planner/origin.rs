//! Follows a value back, through subqueries, unions and joins, to the columns or bounds that it
//! comes from. Arithmetic ends the trail to a column, since its result is no longer that key.
#![allow(unsafe_code)]

use std::collections::HashSet;
use std::ffi::CStr;
use std::iter::repeat_n;

use pgrx::pg_sys::{self, FuncExpr, List, Node, Oid, Query, RTEKind, TargetEntry};

use super::column::Column;
use super::made_bounds::{self, Bound};
use super::scope::Scope;
use crate::postgres::tree::{self, cast, members};

#[derive(Default)]
pub struct Origins {
    pub columns: Vec<Column>,
    pub bounds: Vec<Bound>,
    /// A recursive query leads back to itself, and a chain of unions has many ways to one result.
    followed: HashSet<(*mut Query, usize)>,
}

impl Origins {
    /// # Safety
    ///
    /// `value` is a valid expression of the scope's query.
    pub unsafe fn of(value: *mut Node, scope: &Scope) -> Self {
        let mut origins = Self::default();
        // SAFETY: by the caller's promise.
        unsafe { origins.follow(value, scope) };
        origins
    }

    /// # Safety
    ///
    /// `value` is null, or a valid expression of the scope's query.
    unsafe fn follow(&mut self, value: *mut Node, scope: &Scope) -> Option<()> {
        // SAFETY: each tag is checked. What is followed is a part of `value`, or comes with its own
        // scope. A `SubLink`'s `subselect` is a query, and the operands are a list of expressions.
        unsafe {
            pg_sys::check_stack_depth();
            if let Some(column) = cast::<pg_sys::Var>(value) {
                let scope = scope.up(column.varlevelsup)?;
                self.follow_column(column, &scope)?;
            } else if let Some(constant) = cast::<pg_sys::Const>(value) {
                self.bounds.extend(made_bounds::find(constant));
            } else if let Some(parameter) = cast::<pg_sys::Param>(value) {
                let is_planners = parameter.paramkind == pg_sys::ParamKind::PARAM_EXEC;
                let number = is_planners.then_some(parameter.paramid)?;
                match scope.value_of(number) {
                    Some((value, scope)) => self.follow(value, &scope)?,
                    None => self.follow_result(&scope.setter_of(number)?, 0)?,
                }
            } else if let Some(link) = cast::<pg_sys::SubLink>(value) {
                self.follow_result(&scope.enter(link.subselect.cast()), 0)?;
            } else if let Some(plan) = cast::<pg_sys::SubPlan>(value) {
                self.follow_result(&scope.subplan(plan)?, 0)?;
            } else if let Some(bound) = cast::<FuncExpr>(value).and_then(|call| bound_of(call)) {
                self.bounds.push(bound);
            } else if let Some(operands) = operands_of_arithmetic(value) {
                // `snowflake_floor(t) - 1` is still a bound, and so is a range of two.
                let known = self.columns.len();
                self.follow_all(members(operands), scope);
                self.columns.truncate(known);
            } else {
                self.follow_all(&choices_of(value), scope);
            }
            Some(())
        }
    }

    /// # Safety
    ///
    /// Each value is as [`Self::follow`] needs it.
    unsafe fn follow_all(&mut self, values: &[*mut Node], scope: &Scope) {
        for value in values {
            // SAFETY: by the caller's promise.
            unsafe { self.follow(*value, scope) };
        }
    }

    fn follow_column(&mut self, column: &pg_sys::Var, scope: &Scope) -> Option<()> {
        let entry = scope.entry(usize::try_from(column.varno).ok()?)?;
        let place = usize::try_from(column.varattno).ok()?.checked_sub(1)?;
        // SAFETY: it is given only the entry's lists of pointers, below.
        let at_place = |list: *mut List| unsafe { members::<Node>(list) }.get(place).copied();
        // SAFETY: the scope's entry is valid, and each arm reads only the fields of its own kind.
        // `values_lists` holds lists, and `functions` holds `RangeTblFunction`.
        unsafe {
            match entry.rtekind {
                RTEKind::RTE_RELATION => {
                    self.columns.push(Column { table: entry.relid, number: column.varattno });
                }
                RTEKind::RTE_SUBQUERY => self.follow_result(&scope.enter(entry.subquery), place)?,
                RTEKind::RTE_CTE => self.follow_result(&scope.with_query(entry)?, place)?,
                RTEKind::RTE_JOIN => self.follow(at_place(entry.joinaliasvars)?, scope)?,
                RTEKind::RTE_VALUES => {
                    let rows = members::<List>(entry.values_lists).iter();
                    self.follow_all(
                        &rows.filter_map(|row| at_place(*row)).collect::<Vec<_>>(),
                        scope,
                    );
                }
                RTEKind::RTE_FUNCTION => {
                    let functions = members::<pg_sys::RangeTblFunction>(entry.functions).iter();
                    let mut of_columns = functions
                        .flat_map(|it| repeat_n((**it).funcexpr, (**it).funccolcount as usize));
                    self.follow(of_columns.nth(place)?, scope)?;
                }
                #[cfg(not(any(
                    feature = "pg14",
                    feature = "pg15",
                    feature = "pg16",
                    feature = "pg17"
                )))]
                RTEKind::RTE_GROUP => self.follow(at_place(entry.groupexprs)?, scope)?,
                _ => {}
            }
        }
        Some(())
    }

    /// Follows the result column at this place of the scope's query.
    fn follow_result(&mut self, scope: &Scope, place: usize) -> Option<()> {
        // SAFETY: a scope's query is valid, or null if the planner has merged it into its parent.
        let query = unsafe { scope.query().as_ref() }?;
        self.followed.insert((scope.query(), place)).then_some(())?;
        if !query.setOperations.is_null() {
            // SAFETY: `rtable` holds `RangeTblEntry`, each with a `subquery` that is valid or null.
            unsafe {
                for member in members::<pg_sys::RangeTblEntry>(query.rtable) {
                    self.follow_result(&scope.enter((**member).subquery), place);
                }
            }
            return Some(());
        }
        let is_select = query.commandType == pg_sys::CmdType::CMD_SELECT;
        let results = if is_select { query.targetList } else { query.returningList };
        // SAFETY: both lists hold `TargetEntry`, with expressions of the scope's query.
        unsafe { self.follow((**members::<TargetEntry>(results).get(place)?).expr.cast(), scope) }
    }
}

/// # Safety
///
/// `call` is valid.
unsafe fn bound_of(call: &FuncExpr) -> Option<Bound> {
    // SAFETY: a call's `args` is a list of expressions.
    let count = unsafe { members::<Node>(call.args) }.len();
    let omits_layout = match tree::symbol(call.funcid).as_slice() {
        b"pg_idgen_snowflake_floor" | b"pg_idgen_snowflake_ceil" => count == 1,
        b"pg_idgen_snowflake_encode" => count == 4,
        b"pg_idgen_uuid_v7_floor" | b"pg_idgen_uuid_v7_ceil" | b"pg_idgen_uuid_v7_at" => false,
        _ => return None,
    };
    Some(Bound { omits_layout })
}

/// # Safety
///
/// `value` is valid or null.
unsafe fn operands_of_arithmetic(value: *mut Node) -> Option<*mut List> {
    // SAFETY: by the caller's promise.
    unsafe {
        let operation =
            cast::<pg_sys::OpExpr>(value).filter(|it| it.opresulttype == pg_sys::INT8OID);
        let range = cast::<FuncExpr>(value).filter(|it| it.funcresulttype == pg_sys::INT8RANGEOID);
        operation.map(|it| it.args).or(range.map(|it| it.args))
    }
}

/// The inputs of an expression whose result is one of them, perhaps under another type.
///
/// # Safety
///
/// `value` is valid or null.
unsafe fn choices_of(value: *mut Node) -> Vec<*mut Node> {
    // SAFETY: each tag is checked. The `args` of a `CASE` holds `CaseWhen`, that of an aggregate
    // holds `TargetEntry`, and the others hold expressions.
    unsafe {
        if let Some(inner) = tree::under_cast(value) {
            vec![inner]
        } else if let Some(named) = cast::<pg_sys::NamedArgExpr>(value) {
            vec![named.arg.cast()]
        } else if let Some(held) = cast::<pg_sys::PlaceHolderVar>(value) {
            vec![held.phexpr.cast()]
        } else if let Some(first_known) = cast::<pg_sys::CoalesceExpr>(value) {
            members(first_known.args).to_vec()
        } else if let Some(extreme) = cast::<pg_sys::MinMaxExpr>(value) {
            members(extreme.args).to_vec()
        } else if let Some(case) = cast::<pg_sys::CaseExpr>(value) {
            let branches = members::<pg_sys::CaseWhen>(case.args).iter().map(|it| (**it).result);
            branches.chain([case.defresult]).map(|result| result.cast()).collect()
        } else if let Some(call) =
            cast::<pg_sys::Aggref>(value).filter(|it| picks_a_row(it.aggfnoid))
        {
            members::<TargetEntry>(call.args).iter().take(1).map(|it| (**it).expr.cast()).collect()
        } else if let Some(call) =
            cast::<pg_sys::WindowFunc>(value).filter(|it| picks_a_row(it.winfnoid))
        {
            members(call.args).iter().take(1).copied().collect()
        } else {
            Vec::new()
        }
    }
}

fn picks_a_row(function: Oid) -> bool {
    let names = [
        c"min",
        c"max",
        c"any_value",
        c"lag",
        c"lead",
        c"first_value",
        c"last_value",
        c"nth_value",
    ];
    // SAFETY: called within a transaction. The name is a C string, or null if another session has
    // dropped the function.
    unsafe {
        let name = pg_sys::get_func_name(function);
        !name.is_null() && names.contains(&CStr::from_ptr(name))
    }
}
