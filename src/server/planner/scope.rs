//! A query with the queries around it, in which its column references are looked up.

use std::ffi::CStr;

use pgrx::pg_sys::{self, CommonTableExpr, Node, PlannerInfo, Query, RangeTblEntry, SubPlan};

use super::nodes::members;

#[derive(Clone, Copy)]
struct Level {
    query: *mut Query,
    /// Null for a query as it was written, which the planner has not worked on.
    root: *mut PlannerInfo,
}

/// The outermost query comes first. There is at least one.
#[derive(Clone)]
pub struct Scope(Vec<Level>);

impl Scope {
    pub unsafe fn of(root: *mut PlannerInfo) -> Self {
        let outer = |root: &*mut PlannerInfo| Some((**root).parent_root).filter(|it| !it.is_null());
        let roots = std::iter::successors(Some(root), outer);
        let mut levels: Vec<_> = roots.map(|root| Level { query: (*root).parse, root }).collect();
        levels.reverse();
        Self(levels)
    }

    pub fn query(&self) -> *mut Query {
        self.0[self.0.len() - 1].query
    }

    /// The scope of a subquery.
    pub fn enter(&self, query: *mut Query) -> Self {
        Self([&self.0[..], &[Level { query, root: std::ptr::null_mut() }]].concat())
    }

    /// The scope of the query that lies so many levels further out.
    pub fn up(&self, levels: pg_sys::Index) -> Option<Self> {
        let length = self.0.len().checked_sub(levels as usize).filter(|length| *length > 0)?;
        Some(Self(self.0[..length].to_vec()))
    }

    /// The query's table, subquery or join with this number, counted from 1.
    pub unsafe fn entry<'p>(&self, number: usize) -> Option<&'p RangeTblEntry> {
        members::<RangeTblEntry>((*self.query()).rtable).get(number.checked_sub(1)?)?.as_ref()
    }

    /// The scope of the `WITH` query that an entry names.
    pub unsafe fn with_query(&self, entry: &RangeTblEntry) -> Option<Self> {
        let owner = self.up(entry.ctelevelsup)?;
        let name = CStr::from_ptr(entry.ctename);
        let queries = members::<CommonTableExpr>((*owner.query()).cteList);
        let found = queries.iter().find(|query| CStr::from_ptr((***query).ctename) == name)?;
        Some(owner.enter((**found).ctequery.cast()))
    }

    /// The scope of a subquery that has been planned.
    pub unsafe fn subplan(&self, plan: &SubPlan) -> Option<Self> {
        let roots = members::<PlannerInfo>((*(*self.0[0].root).glob).subroots);
        let root = *roots.get((plan.plan_id as usize).checked_sub(1)?)?;
        (!root.is_null()).then(|| Self::of(root))
    }

    /// The scope of the uncorrelated subquery whose result the planner has put in a parameter.
    pub unsafe fn setter_of(&self, parameter: i32) -> Option<Self> {
        let mut plans = self.roots().flat_map(|root| &*members::<SubPlan>((*root).init_plans));
        self.subplan(&**plans.find(|plan| pg_sys::list_member_int((***plan).setParam, parameter))?)
    }

    /// The outer query's expression that the planner hands down in a parameter, and its scope.
    pub unsafe fn value_of(&self, parameter: i32) -> Option<(*mut Node, Self)> {
        self.roots().find_map(|root| {
            let items = members::<pg_sys::PlannerParamItem>((*root).plan_params);
            let item = items.iter().find(|item| (***item).paramId == parameter)?;
            Some(((**item).item, Self::of(root)))
        })
    }

    fn roots(&self) -> impl Iterator<Item = *mut PlannerInfo> {
        self.0.iter().map(|level| level.root).filter(|root| !root.is_null())
    }
}
