//! A column's default, if it is a call of `snowflake_next`.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::null_mut;

use idgen_core::Layout;
use pgrx::PgRelation;
use pgrx::pg_sys::{self, AttrNumber, FuncExpr, Node, Oid};

use super::nodes::{self, cast, members};
use crate::server::catalog::Lookup;
use crate::server::{Local, citus};

const WITHOUT_NODE: &[u8] = b"pg_idgen_snowflake_next_from_settings";

pub struct SnowflakeDefault {
    layout: Option<*mut Node>,
}

impl SnowflakeDefault {
    pub unsafe fn of(table: &PgRelation, column: AttrNumber) -> Option<Self> {
        let mut default = default_of(table, column)?;
        while let Some(inner) = nodes::under_cast(default) {
            default = inner;
        }
        let call = cast::<FuncExpr>(default)?;
        let place = match nodes::symbol(call.funcid) {
            b"pg_idgen_snowflake_next" => 2,
            WITHOUT_NODE => 0,
            _ => return None,
        };
        // Arguments may have been given by name, in any order.
        let named = members::<Node>(call.args).iter().find_map(|argument| {
            cast::<pg_sys::NamedArgExpr>(*argument).filter(|named| named.argnumber == place as i32)
        });
        let by_place = members::<Node>(call.args).get(place).copied();
        Some(Self { layout: named.map(|named| named.arg.cast()).or(by_place) })
    }

    /// The layout, unless the default computes it.
    pub unsafe fn constant_layout(&self) -> Option<Layout> {
        let Some(mut layout) = self.layout else { return Some(Layout::TWITTER) };
        // A dump from the plain-SQL edition has the layout as text under a cast.
        if nodes::under_cast(layout).is_some_and(|text| cast::<pg_sys::Const>(text).is_some()) {
            layout = pg_sys::eval_const_expressions(null_mut(), layout);
        }
        let value = cast::<pg_sys::Const>(layout).filter(|it| !it.constisnull)?;
        Layout::from_bytes(&*value.constvalue.cast_mut_ptr::<[u8; 16]>()).ok()
    }
}

/// Whether this transaction writes a Citus table whose default leaves its node to the server.
pub fn writes_default_without_node() -> bool {
    // Asking for the written tables slows every later draw. A database that has no such default at
    // all is spared that.
    static IS_IN_USE: Local<Cell<(u64, bool)>> = Local::new(Cell::new((0, false)));
    let changes = citus::changes();
    if IS_IN_USE.get().0 != changes {
        IS_IN_USE.set((changes, is_any_default_without_node()));
    }
    IS_IN_USE.get().1 && citus::written_tables().into_iter().any(has_default_without_node)
}

fn is_any_default_without_node() -> bool {
    // From catalog/pg_attrdef.h, which the bindings lack.
    let pg_attrdef = Oid::from(2604);
    let holders = [pg_attrdef, pg_sys::TypeRelationId];
    // SAFETY: called within a transaction. Both catalogs start with an OID: the function's in
    // pg_proc, and that of the dependent object's catalog in pg_depend.
    unsafe {
        let functions = Lookup::functions_named(c"snowflake_next").all(|row| row.get::<Oid>(1));
        functions
            .into_iter()
            .filter(|function| nodes::symbol(*function) == WITHOUT_NODE)
            .flat_map(|function| Lookup::dependents_of_function(function).all(|row| row.get(1)))
            .any(|catalog| holders.contains(&catalog))
    }
}

fn has_default_without_node(table: Oid) -> bool {
    // SAFETY: called within a transaction. The table stays locked while its columns are read.
    unsafe {
        let table = PgRelation::with_lock(table, pg_sys::AccessShareLock as pg_sys::LOCKMODE);
        (1..=table.tuple_desc().len() as AttrNumber)
            .filter_map(|column| default_of(&table, column))
            .any(|default| draws_without_node(default, null_mut()))
    }
}

/// Looks for the call anywhere in an expression, as in `snowflake_next()::text`.
#[pgrx::pg_guard]
unsafe extern "C-unwind" fn draws_without_node(node: *mut Node, unused: *mut c_void) -> bool {
    cast::<FuncExpr>(node).is_some_and(|call| nodes::symbol(call.funcid) == WITHOUT_NODE)
        || pg_sys::expression_tree_walker(node, Some(draws_without_node), unused)
}

unsafe fn default_of(table: &PgRelation, column: AttrNumber) -> Option<*mut Node> {
    let columns = table.tuple_desc();
    let attribute = columns.get(column as usize - 1)?;
    // Before PostgreSQL 17, the look-up of an identity's default fails for a partition.
    (!attribute.attisdropped && attribute.attidentity == 0)
        .then(|| pg_sys::build_column_default(table.as_ptr(), column.into()))
}
