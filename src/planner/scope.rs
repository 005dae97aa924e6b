//! A query with the queries around it, in which its column references are looked up.
#![allow(unsafe_code)]

use std::ffi::CStr;

use pgrx::pg_sys::{self, CommonTableExpr, Node, PlannerInfo, Query, RangeTblEntry, SubPlan};

use crate::postgres::tree::members;

#[derive(Clone, Copy)]
struct Level {
    query: *mut Query,
    /// Null for a query as it was written, which the planner has not worked on.
    root: *mut PlannerInfo,
}

/// The outermost query comes first. There is at least one, and it has a root.
///
/// Each pointer in it is valid or null. A query is null if the planner has merged it into another.
#[derive(Clone)]
pub struct Scope(Vec<Level>);

impl Scope {
    /// # Safety
    ///
    /// `root` is valid for as long as the result, or any scope made from it, is used.
    pub unsafe fn of(root: *mut PlannerInfo) -> Self {
        // SAFETY: each root is the caller's, or a `parent_root` that is not null.
        let mut levels: Vec<_> = unsafe {
            let outer =
                |root: &*mut PlannerInfo| Some((**root).parent_root).filter(|it| !it.is_null());
            let roots = std::iter::successors(Some(root), outer);
            roots.map(|root| Level { query: (*root).parse, root }).collect()
        };
        levels.reverse();
        Self(levels)
    }

    pub fn query(&self) -> *mut Query {
        self.0[self.0.len() - 1].query
    }

    /// The scope of a subquery.
    ///
    /// # Safety
    ///
    /// `query` is null, or valid for as long as this scope's queries are.
    pub unsafe fn enter(&self, query: *mut Query) -> Self {
        Self([&self.0[..], &[Level { query, root: std::ptr::null_mut() }]].concat())
    }

    /// The scope of the query that lies so many levels further out.
    pub fn up(&self, levels: pg_sys::Index) -> Option<Self> {
        let length = self.0.len().checked_sub(levels as usize).filter(|length| *length > 0)?;
        Some(Self(self.0[..length].to_vec()))
    }

    /// The query's table, subquery or join with this number, counted from 1.
    pub fn entry(&self, number: usize) -> Option<&RangeTblEntry> {
        // SAFETY: the query is tested for null, and its `rtable` holds `RangeTblEntry`.
        unsafe {
            members::<RangeTblEntry>(self.query().as_ref()?.rtable)
                .get(number.checked_sub(1)?)?
                .as_ref()
        }
    }

    /// The scope of the `WITH` query that an entry names.
    ///
    /// # Safety
    ///
    /// `entry` is valid, and of the kind `RTE_CTE`.
    pub unsafe fn with_query(&self, entry: &RangeTblEntry) -> Option<Self> {
        let owner = self.up(entry.ctelevelsup)?;
        // SAFETY: such an entry has a name. `cteList` holds `CommonTableExpr`, each with a name,
        // and with a query that lasts as long as its owner.
        unsafe {
            let name = CStr::from_ptr(entry.ctename);
            let queries = members::<CommonTableExpr>(owner.query().as_ref()?.cteList);
            let found = queries.iter().find(|query| CStr::from_ptr((***query).ctename) == name)?;
            Some(owner.enter((**found).ctequery.cast()))
        }
    }

    /// The scope of a subquery that has been planned.
    pub fn subplan(&self, plan: &SubPlan) -> Option<Self> {
        // SAFETY: the outermost level has a root. `subroots` holds the subplans' roots, which last
        // as long as it does, and is tested for null ones.
        unsafe {
            let roots = members::<PlannerInfo>((*(*self.0[0].root).glob).subroots);
            let root = *roots.get((plan.plan_id as usize).checked_sub(1)?)?;
            (!root.is_null()).then(|| Self::of(root))
        }
    }

    /// The scope of the uncorrelated subquery whose result the planner has put in a parameter.
    pub fn setter_of(&self, parameter: i32) -> Option<Self> {
        // SAFETY: the roots are valid, `init_plans` holds `SubPlan`, and `setParam` holds integers.
        unsafe {
            let mut plans = self.roots().flat_map(|root| members::<SubPlan>((*root).init_plans));
            self.subplan(
                &**plans.find(|plan| pg_sys::list_member_int((***plan).setParam, parameter))?,
            )
        }
    }

    /// The outer query's expression that the planner hands down in a parameter, and its scope.
    pub fn value_of(&self, parameter: i32) -> Option<(*mut Node, Self)> {
        // SAFETY: the roots are valid, and `plan_params` holds `PlannerParamItem`.
        unsafe {
            self.roots().find_map(|root| {
                let items = members::<pg_sys::PlannerParamItem>((*root).plan_params);
                let item = items.iter().find(|item| (***item).paramId == parameter)?;
                Some(((**item).item, Self::of(root)))
            })
        }
    }

    fn roots(&self) -> impl Iterator<Item = *mut PlannerInfo> {
        self.0.iter().map(|level| level.root).filter(|root| !root.is_null())
    }
}
