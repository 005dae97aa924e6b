//! Finds the conditions on a key's time, and puts bounds on the key in their place or beside them.
//!
//! Bounds are exact, so they can replace their condition, and the query then runs and is estimated
//! as if it had been written with them. The condition is kept where the table may have a use for it,
//! and in a join, where the other table may.
//! Only `AND` and `OR` are entered: under those, it makes no difference whether a row fails a
//! condition by false or by NULL.

use pgrx::pg_sys::{self, BoolExprType, List, Node, PlannerInfo};

use super::bounds::{Builder, Comparison};
use super::foreign;
use super::nodes::{self, cast, members};
use super::table::{OwnUse, Table};

/// Marks a condition that is kept beside its bounds. A node's place in the query's text survives
/// each copy that the planner makes, is ignored in comparisons, and means "unknown" if negative.
const KEPT: i32 = -0x1d6e;
/// In a join the bounds are marked instead, since both tables may add theirs to one condition.
const JOIN_BOUND: i32 = -0x1d6f;
/// Marks the bounds that have taken a condition's place.
const REPLACEMENT: i32 = -0x1d70;

pub fn is_replacement(condition: &pg_sys::OpExpr) -> bool {
    condition.location == REPLACEMENT
}

pub unsafe fn is_kept(condition: *mut Node) -> bool {
    cast::<pg_sys::OpExpr>(condition).is_some_and(|condition| condition.location == KEPT)
}

pub unsafe fn is_join_bound(condition: *mut Node) -> bool {
    cast::<pg_sys::OpExpr>(condition).is_some_and(|condition| condition.location == JOIN_BOUND)
}

/// A bound that no key can meet has become a constant, and needs no mark.
unsafe fn mark(condition: *mut Node, mark: i32) {
    if let Some(condition) = cast::<pg_sys::OpExpr>(condition) {
        condition.location = mark;
    }
}

/// Rewrites the `WHERE` and `ON` clauses, which the planner has not yet handed out to the tables.
pub unsafe fn bound_in_query(root: *mut PlannerInfo, table: &Table) {
    let rewriter = Rewriter { root, number: table.number(), table: Some(table) };
    rewriter.join_tree((*(*root).parse).jointree.cast());
}

/// For a member of a `UNION ALL`, the clauses have been handed to the union by now. Each member is
/// about to get its copy of them, which the planner splits at `AND`.
pub unsafe fn bound_in_union(root: *mut PlannerInfo, member: &Table) {
    let number = (**(*root).append_rel_array.add(member.number() as usize)).parent_relid;
    let entry = &**(*root).simple_rte_array.add(number as usize);
    if entry.rtekind != pg_sys::RTEKind::RTE_SUBQUERY {
        return;
    }
    let rewriter = Rewriter { root, number, table: None };
    let union = &**(*root).simple_rel_array.add(number as usize);
    for &mut restriction in members::<pg_sys::RestrictInfo>(union.baserestrictinfo) {
        let condition = (*restriction).clause.cast();
        if let Some(all) = rewriter.all_of(&[condition], true) {
            (*restriction).clause = pg_sys::make_ands_explicit(all);
        }
    }
}

struct Rewriter<'t> {
    root: *mut PlannerInfo,
    /// The table's number within the query.
    number: pg_sys::Index,
    /// `None` for a union, whose members are not all known yet.
    table: Option<&'t Table>,
}

impl Rewriter<'_> {
    unsafe fn join_tree(&self, node: *mut Node) {
        pg_sys::check_stack_depth();
        let conditions = if let Some(from) = cast::<pg_sys::FromExpr>(node) {
            members::<Node>(from.fromlist).iter().for_each(|item| self.join_tree(*item));
            &mut from.quals
        } else if let Some(join) = cast::<pg_sys::JoinExpr>(node) {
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

    /// New conditions that say the same as all of these, if any has been rewritten.
    unsafe fn all_of(&self, conditions: &[*mut Node], may_keep: bool) -> Option<*mut List> {
        pg_sys::check_stack_depth();
        let (mut result, mut replaced, mut has_changed) = (Vec::new(), Vec::new(), false);
        for &condition in conditions {
            if let Some(any) = arguments_of(condition, BoolExprType::OR_EXPR) {
                self.any_of(any);
            }
            let Some((comparison, bounds, keeps)) = self.rewrite(condition, may_keep) else {
                result.push(condition);
                continue;
            };
            has_changed = true;
            result.extend(&bounds);
            result.extend(keeps.then_some(condition));
            if comparison.is_join {
                bounds.iter().for_each(|bound| mark(*bound, JOIN_BOUND));
            } else if keeps {
                mark(condition, KEPT);
            } else {
                bounds.iter().for_each(|bound| mark(*bound, REPLACEMENT));
                replaced.push(comparison);
            }
        }

        while let Some(call) = replaced.first().map(|comparison| comparison.call) {
            let same: Vec<_> = replaced.extract_if(.., |other| call.is(other.call.node)).collect();
            let has_lower = same.iter().any(Comparison::limits_from_below);
            let has_upper = same.iter().any(Comparison::limits_from_above);
            result.extend(Builder { root: self.root, call }.guards(has_lower, has_upper));
        }
        has_changed.then(|| nodes::list_of(result))
    }

    /// Rewrites each side of an `OR` in place. A condition that would have to be kept is left alone,
    /// since its estimate could not be corrected there.
    unsafe fn any_of(&self, sides: &mut [*mut Node]) {
        for side in sides {
            let alone = &mut [*side];
            let conditions = arguments_of(*side, BoolExprType::AND_EXPR).unwrap_or(alone);
            if let Some(all) = self.all_of(conditions, false) {
                *side = pg_sys::make_ands_explicit(all).cast();
            }
        }
    }

    /// The bounds of one condition, and whether it must be kept beside them.
    unsafe fn rewrite(
        &self,
        condition: *mut Node,
        may_keep: bool,
    ) -> Option<(Comparison, Vec<*mut Node>, bool)> {
        if is_kept(condition) {
            return None;
        }
        let comparison = Comparison::of(self.root, condition, self.number)?;
        let call = comparison.call;
        let own_use = self.table.map_or(OwnUse::Possible, |table| table.use_for(&call));
        let keeps = own_use == OwnUse::Possible || comparison.is_join;
        // A join tests its conditions on each pair of rows, so bounds that find nothing cost much.
        let is_of_use = !comparison.is_join || self.table.is_some_and(|it| it.can_find(call.key));
        if own_use == OwnUse::Index || !is_of_use || keeps && !may_keep {
            return None;
        }
        let bounds = comparison.bounds(self.root)?;
        let is_safe = Builder { root: self.root, call }.can_guard(&comparison)
            && !bounds.iter().any(|bound| foreign::may_send_our_function(self.root, *bound));
        is_safe.then_some((comparison, bounds, keeps))
    }
}

/// The arguments of an `AND` or an `OR`, if the node is that one.
pub unsafe fn arguments_of<'p>(
    node: *mut Node,
    operator: BoolExprType::Type,
) -> Option<&'p mut [*mut Node]> {
    cast::<pg_sys::BoolExpr>(node).filter(|it| it.boolop == operator).map(|it| members(it.args))
}
