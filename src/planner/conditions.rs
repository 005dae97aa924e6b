//! Finds the conditions on a key's time, and puts bounds on the key in their place or beside them.
//!
//! Bounds are exact, so they can replace their condition, and the query then runs and is estimated
//! as if it had been written with them. The condition is kept where the table may have a use for
//! it, and in a join, where the other table may.
//! Only `AND` and `OR` are entered: under those, it makes no difference whether a row fails a
//! condition by false or by NULL.
#![allow(unsafe_code)]

use pgrx::pg_sys::{self, BoolExprType, List, Node, PlannerInfo};

use super::bounds::Comparison;
use super::foreign;
use super::table::{OwnUse, Table};
use crate::postgres::tree::{self, cast, cast_mut, members};

/// Marks a condition that is kept beside its bounds. An expression's place in the query's text
/// survives each copy that the planner makes, is ignored in comparisons, and means "unknown" if
/// negative.
const KEPT: i32 = -0x1d6e;
/// In a join the bounds are marked instead, since both tables may add theirs to one condition.
const JOIN_BOUND: i32 = -0x1d6f;
/// Marks the bounds that have taken a condition's place.
const REPLACEMENT: i32 = -0x1d70;

pub fn is_replacement(condition: &pg_sys::OpExpr) -> bool {
    condition.location == REPLACEMENT
}

/// # Safety
///
/// `condition` is a valid expression.
pub unsafe fn is_kept(condition: *mut Node) -> bool {
    // SAFETY: by the caller's promise.
    unsafe { cast::<pg_sys::OpExpr>(condition) }.is_some_and(|condition| condition.location == KEPT)
}

/// # Safety
///
/// `condition` is a valid expression.
pub unsafe fn is_join_bound(condition: *mut Node) -> bool {
    // SAFETY: by the caller's promise.
    unsafe { cast::<pg_sys::OpExpr>(condition) }
        .is_some_and(|condition| condition.location == JOIN_BOUND)
}

/// A bound that no key can meet has become a constant, and needs no mark.
///
/// # Safety
///
/// `condition` is a valid expression.
unsafe fn mark(condition: *mut Node, mark: i32) {
    // SAFETY: by the caller's promise.
    if let Some(condition) = unsafe { cast_mut::<pg_sys::OpExpr>(condition) } {
        condition.location = mark;
    }
}

/// Rewrites the `WHERE` and `ON` clauses, which the planner has not yet handed out to the tables.
///
/// # Safety
///
/// `root` is valid, and is reading up on `table`.
pub unsafe fn bound_in_query(root: *mut PlannerInfo, table: &Table) {
    // SAFETY: `root` is as a `Rewriter` needs it, and the join tree is its query's.
    unsafe {
        let rewriter = Rewriter::new(root, table.number(), Some(table));
        rewriter.join_tree((*(*root).parse).jointree.cast());
    }
}

/// For a member of a `UNION ALL`, the clauses have been handed to the union by now. Each member is
/// about to get its copy of them, which the planner splits at `AND`.
///
/// # Safety
///
/// `root` is valid, and is reading up on `member`, which the query does not name itself.
pub unsafe fn bound_in_union(root: *mut PlannerInfo, member: &Table) {
    // SAFETY: a table that the query does not name has an entry in `append_rel_array`.
    let number = unsafe { (**(*root).append_rel_array.add(member.number() as usize)).parent_relid };
    // SAFETY: the parent's number is below `simple_rel_array_size`.
    let entry = unsafe { &**(*root).simple_rte_array.add(number as usize) };
    if entry.rtekind != pg_sys::RTEKind::RTE_SUBQUERY {
        return;
    }
    // SAFETY: the planner reads up on a union before its members, so the union's entry is set.
    // `baserestrictinfo` holds `RestrictInfo`.
    unsafe {
        let rewriter = Rewriter::new(root, number, None);
        let union = &**(*root).simple_rel_array.add(number as usize);
        for &restriction in members::<pg_sys::RestrictInfo>(union.baserestrictinfo) {
            let condition = (*restriction).clause.cast();
            if let Some(all) = rewriter.all_of(&[condition], true) {
                (*restriction).clause = pg_sys::make_ands_explicit(all);
            }
        }
    }
}

/// `root` is valid, and is reading up on its tables.
struct Rewriter<'t> {
    root: *mut PlannerInfo,
    /// The table's number within the query.
    number: pg_sys::Index,
    /// `None` for a union, whose members are not all known yet.
    table: Option<&'t Table>,
}

impl<'t> Rewriter<'t> {
    /// # Safety
    ///
    /// `root` is valid and is reading up on its tables for as long as the result is used.
    unsafe fn new(root: *mut PlannerInfo, number: pg_sys::Index, table: Option<&'t Table>) -> Self {
        Self { root, number, table }
    }

    /// # Safety
    ///
    /// `item` is null, or a valid part of the query's join tree.
    unsafe fn join_tree(&self, item: *mut Node) {
        // SAFETY: each tag is checked. `fromlist`, `larg` and `rarg` hold further parts of the join
        // tree, and `quals` is null or a list.
        unsafe {
            pg_sys::check_stack_depth();
            let conditions = if let Some(from) = cast_mut::<pg_sys::FromExpr>(item) {
                members::<Node>(from.fromlist).iter().for_each(|it| self.join_tree(*it));
                &mut from.quals
            } else if let Some(join) = cast_mut::<pg_sys::JoinExpr>(item) {
                self.join_tree(join.larg);
                self.join_tree(join.rarg);
                // A full join reads all of both tables whatever its condition.
                if join.jointype == pg_sys::JoinType::JOIN_FULL {
                    return;
                }
                &mut join.quals
            } else {
                return;
            };
            // By now each clause is a list of conditions that must all hold.
            if let Some(all) = self.all_of(members(conditions.cast()), true) {
                *conditions = all.cast();
            }
        }
    }

    /// New conditions that say the same as all of these, if any has been rewritten.
    ///
    /// # Safety
    ///
    /// The conditions are valid expressions of the query.
    unsafe fn all_of(&self, conditions: &[*mut Node], may_keep: bool) -> Option<*mut List> {
        // SAFETY: reads variables of this process.
        unsafe { pg_sys::check_stack_depth() };
        let (mut result, mut replaced, mut has_changed) = (Vec::new(), Vec::new(), false);
        for &condition in conditions {
            // SAFETY: the condition is valid, and so are the sides of an `OR`.
            let rewritten = unsafe {
                self.any_of(condition);
                self.rewrite(condition, may_keep)
            };
            let Some((comparison, bounds, keeps)) = rewritten else {
                result.push(condition);
                continue;
            };
            has_changed = true;
            result.extend(&bounds);
            result.extend(keeps.then_some(condition));
            // SAFETY: the condition is valid, and its bounds have just been made.
            unsafe {
                if comparison.is_join() {
                    bounds.iter().for_each(|bound| mark(*bound, JOIN_BOUND));
                } else if keeps {
                    mark(condition, KEPT);
                } else {
                    bounds.iter().for_each(|bound| mark(*bound, REPLACEMENT));
                    replaced.push(comparison);
                }
            }
        }

        while let Some(first) = replaced.first() {
            let (call, builder) = (first.call(), first.builder());
            // SAFETY: a `TimeCall`'s expression is valid.
            let is_same = |other: &mut Comparison| unsafe { call.is(other.call().expression()) };
            let same: Vec<_> = replaced.extract_if(.., is_same).collect();
            let has_lower = same.iter().any(Comparison::limits_from_below);
            let has_upper = same.iter().any(Comparison::limits_from_above);
            result.extend(builder.guards(has_lower, has_upper));
        }
        has_changed.then(|| tree::list_of(result))
    }

    /// Rewrites each side of an `OR` in place. A condition that would have to be kept is left
    /// alone, since its estimate could not be corrected there.
    ///
    /// # Safety
    ///
    /// `condition` is a valid expression of the query.
    unsafe fn any_of(&self, condition: *mut Node) {
        // SAFETY: the tag is checked. Each side is valid, as are the arguments of an `AND`. `all_of`
        // gives a list of expressions.
        unsafe {
            let Some(any) = cast_mut::<pg_sys::BoolExpr>(condition) else { return };
            if any.boolop != BoolExprType::OR_EXPR {
                return;
            }
            any.args = tree::list_of(members::<Node>(any.args).iter().map(|&side| {
                let alone = &[side];
                let conditions = arguments_of(side, BoolExprType::AND_EXPR).unwrap_or(alone);
                let rewritten = self.all_of(conditions, false);
                rewritten.map_or(side, |all| pg_sys::make_ands_explicit(all).cast())
            }));
        }
    }

    /// The bounds of one condition, and whether it must be kept beside them.
    ///
    /// # Safety
    ///
    /// `condition` is a valid expression of the query.
    unsafe fn rewrite(
        &self,
        condition: *mut Node,
        may_keep: bool,
    ) -> Option<(Comparison, Vec<*mut Node>, bool)> {
        // SAFETY: by the caller's promise.
        if unsafe { is_kept(condition) } {
            return None;
        }
        // SAFETY: the condition is valid, and `root` is reading up on its tables.
        let comparison = unsafe { Comparison::of(self.root, condition, self.number) }?;
        let call = comparison.call();
        let own_use = self.table.map_or(OwnUse::Possible, |table| table.use_for(&call));
        let keeps = own_use == OwnUse::Possible || comparison.is_join();
        // A join tests its conditions on each pair of rows, so bounds that find nothing cost much.
        let is_of_use = !comparison.is_join()
            // SAFETY: a `TimeCall`'s key is valid.
            || self.table.is_some_and(|it| unsafe { it.can_find(call.key()) });
        if own_use == OwnUse::Index || !is_of_use || keeps && !may_keep {
            return None;
        }
        let bounds = comparison.bounds()?;
        // SAFETY: the bounds have just been made, of parts of the query.
        let may_be_sent =
            |bound: &*mut Node| unsafe { foreign::may_send_our_function(self.root, *bound) };
        let is_safe =
            comparison.builder().can_guard(&comparison) && !bounds.iter().any(may_be_sent);
        is_safe.then_some((comparison, bounds, keeps))
    }
}

/// The arguments of an `AND` or an `OR`, if the expression is that one.
///
/// # Safety
///
/// `expression` is valid for `'p`.
pub unsafe fn arguments_of<'p>(
    expression: *mut Node,
    operator: BoolExprType::Type,
) -> Option<&'p [*mut Node]> {
    // SAFETY: the tag is checked, and `args` is a list of expressions.
    unsafe {
        cast::<pg_sys::BoolExpr>(expression)
            .filter(|it| it.boolop == operator)
            .map(|it| members(it.args))
    }
}
