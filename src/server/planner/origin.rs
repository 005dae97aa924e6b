//! Follows a value back, through subqueries, unions and joins, to the columns or bounds that it
//! comes from. Arithmetic ends the trail to a column, since its result is no longer that key.

use std::collections::HashSet;
use std::ffi::CStr;

use pgrx::pg_sys::{self, FuncExpr, List, Node, Oid, Query, RTEKind, TargetEntry};

use super::column::Column;
use super::made_bounds::{self, Bound};
use super::nodes::{self, cast, members};
use super::scope::Scope;

#[derive(Default)]
pub struct Origins {
    pub columns: Vec<Column>,
    pub bounds: Vec<Bound>,
    /// A recursive query leads back to itself, and a chain of unions has many ways to one result.
    followed: HashSet<(*mut Query, usize)>,
}

impl Origins {
    pub unsafe fn of(value: *mut Node, scope: &Scope) -> Self {
        let mut origins = Self::default();
        origins.follow(value, scope);
        origins
    }

    unsafe fn follow(&mut self, value: *mut Node, scope: &Scope) -> Option<()> {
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

    unsafe fn follow_all(&mut self, values: &[*mut Node], scope: &Scope) {
        for value in values {
            self.follow(*value, scope);
        }
    }

    unsafe fn follow_column(&mut self, column: &pg_sys::Var, scope: &Scope) -> Option<()> {
        let entry = scope.entry(usize::try_from(column.varno).ok()?)?;
        let place = usize::try_from(column.varattno).ok()?.checked_sub(1)?;
        let at_place = |list: *mut List| members::<Node>(list).get(place).copied();
        match entry.rtekind {
            RTEKind::RTE_RELATION => {
                self.columns.push(Column { table: entry.relid, number: column.varattno });
            }
            RTEKind::RTE_SUBQUERY => self.follow_result(&scope.enter(entry.subquery), place)?,
            RTEKind::RTE_CTE => self.follow_result(&scope.with_query(entry)?, place)?,
            RTEKind::RTE_JOIN => self.follow(at_place(entry.joinaliasvars)?, scope)?,
            RTEKind::RTE_VALUES => {
                let rows = members::<List>(entry.values_lists).iter();
                self.follow_all(&rows.filter_map(|row| at_place(*row)).collect::<Vec<_>>(), scope);
            }
            RTEKind::RTE_FUNCTION => {
                let function = at_place(entry.functions)?.cast::<pg_sys::RangeTblFunction>();
                self.follow((*function).funcexpr, scope)?;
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
        Some(())
    }

    /// Follows the result column at this place of the scope's query.
    unsafe fn follow_result(&mut self, scope: &Scope, place: usize) -> Option<()> {
        // A subquery that the planner has merged into its parent is gone.
        let query = scope.query().as_ref()?;
        self.followed.insert((scope.query(), place)).then_some(())?;
        if !query.setOperations.is_null() {
            for member in members::<pg_sys::RangeTblEntry>(query.rtable) {
                self.follow_result(&scope.enter((**member).subquery), place);
            }
            return Some(());
        }
        let is_select = query.commandType == pg_sys::CmdType::CMD_SELECT;
        let results = if is_select { query.targetList } else { query.returningList };
        self.follow((**members::<TargetEntry>(results).get(place)?).expr.cast(), scope)
    }
}

unsafe fn bound_of(call: &FuncExpr) -> Option<Bound> {
    let omits_layout = match nodes::symbol(call.funcid) {
        b"pg_idgen_snowflake_floor" | b"pg_idgen_snowflake_ceil" => {
            members::<Node>(call.args).len() == 1
        }
        b"pg_idgen_snowflake_encode" => members::<Node>(call.args).len() == 4,
        b"pg_idgen_uuid_v7_floor" | b"pg_idgen_uuid_v7_ceil" | b"pg_idgen_uuid_v7_at" => false,
        _ => return None,
    };
    Some(Bound { omits_layout })
}

unsafe fn operands_of_arithmetic(value: *mut Node) -> Option<*mut List> {
    let operation = cast::<pg_sys::OpExpr>(value).filter(|it| it.opresulttype == pg_sys::INT8OID);
    let range = cast::<FuncExpr>(value).filter(|it| it.funcresulttype == pg_sys::INT8RANGEOID);
    operation.map(|it| it.args).or(range.map(|it| it.args))
}

/// The inputs of an expression whose result is one of them, perhaps under another type.
unsafe fn choices_of(value: *mut Node) -> Vec<*mut Node> {
    if let Some(inner) = nodes::under_cast(value) {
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
    } else if let Some(call) = cast::<pg_sys::Aggref>(value).filter(|it| picks_a_row(it.aggfnoid)) {
        members::<TargetEntry>(call.args).iter().take(1).map(|it| (**it).expr.cast()).collect()
    } else if let Some(call) =
        cast::<pg_sys::WindowFunc>(value).filter(|it| picks_a_row(it.winfnoid))
    {
        members(call.args).iter().take(1).copied().collect()
    } else {
        Vec::new()
    }
}

unsafe fn picks_a_row(function: Oid) -> bool {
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
    names.contains(&CStr::from_ptr(pg_sys::get_func_name(function)))
}
