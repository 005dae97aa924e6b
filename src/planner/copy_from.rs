//! Lets `COPY FROM` insert its rows in batches although a default calls a generator.
//!
//! A volatile default might read the table, so `COPY` then inserts row by row. It makes an
//! exception for sequences (`contain_volatile_functions_not_nextval` in optimizer/util/clauses.c).
//! Our generators read no table either. So while `COPY` plans a default, a call becomes
//!
//! ```text
//! COALESCE(idgen_private.draw_for_copy(the generator and its arguments),
//!          the next value of a sequence)
//! ```
//!
//! The first part is declared STABLE, and calls the generator for each row all the same. It is
//! never NULL, so the second is never run. It is a second line of defence: should any other code
//! get the expression, it takes it for volatile. `ADD COLUMN` would otherwise give every row the
//! same key.
#![allow(unsafe_code)]

use std::ffi::CStr;

use pgrx::pg_sys::{self, Datum, FuncExpr, FunctionCallInfo, InvalidOid, Node, NodeTag, Oid};

use crate::error::Failure;
use crate::postgres::internals::{COPY_MEMORY_CONTEXT, may_execute};
use crate::postgres::tree::{self, cast, members};
use crate::postgres::{report, settings};

/// The arguments of `draw_for_copy` that precede the generator's: a value of type `internal`,
/// which SQL cannot supply, and the generator's OID.
const OWN_ARGUMENTS: usize = 2;

/// What to put in the place of a generator's call that is being planned outside any query.
///
/// # Safety
///
/// `call` is valid.
pub unsafe fn batchable(call: &FuncExpr) -> Option<*mut Node> {
    // SAFETY: a call's `args` is a list of expressions.
    let arguments = unsafe { members::<Node>(call.args) };
    // The planner has already put NULL in the place of a strict call with a constant NULL.
    // SAFETY: it is given only members of that list.
    let is_constant = |argument: &*mut Node| unsafe { cast::<pg_sys::Const>(*argument) }.is_some();
    if !settings::batch_inserts()
        || !is_planning_defaults()
        // SAFETY: called within a transaction.
        || unsafe { pg_sys::func_strict(call.funcid) } && !arguments.iter().all(is_constant)
    {
        return None;
    }
    let types = [pg_sys::INTERNALOID, pg_sys::ANYOID];
    let stand_in = tree::private_function(call.funcid, c"draw_for_copy", &types)?;
    // SAFETY: reads a variable of this process.
    let role = unsafe { pg_sys::GetUserId() };
    if !may_execute(role, call.funcid) || !may_execute(role, stand_in) {
        return None;
    }

    // SAFETY: an OID is 4 bytes, passed by value.
    let generator = unsafe {
        pg_sys::makeConst(pg_sys::OIDOID, -1, InvalidOid, 4, call.funcid.into(), false, true)
    };
    let own: [*mut Node; OWN_ARGUMENTS] =
        [tree::constant(pg_sys::INTERNALOID, 0), generator.cast()];
    let arguments = tree::list_of(own.into_iter().chain(arguments.iter().copied()));
    let generate = tree::new(FuncExpr { funcid: stand_in, args: arguments, ..*call });
    let never_run = tree::new(pg_sys::NextValueExpr {
        xpr: pg_sys::Expr { type_: NodeTag::T_NextValueExpr },
        seqid: InvalidOid,
        typeId: call.funcresulttype,
    });
    Some(tree::new(pg_sys::CoalesceExpr {
        xpr: pg_sys::Expr { type_: NodeTag::T_CoalesceExpr },
        coalescetype: call.funcresulttype,
        coalescecollid: call.funccollid,
        args: tree::list_of([generate, never_run]),
        location: -1,
    }))
}

/// Whether the client's statement is a `COPY FROM`, and is planning its defaults. It does that in a
/// memory context of its own, and runs its triggers and checks in others. Those must be left alone:
/// Citus, for one, runs each part of an expression, or prints it for another server.
fn is_planning_defaults() -> bool {
    // SAFETY: the variable is null, or points to the portal that is running.
    let Some(portal) = (unsafe { pg_sys::ActivePortal.as_ref() }) else { return false };
    let is_copy_from = |statement: &*mut pg_sys::PlannedStmt| {
        // SAFETY: the statement is the portal's. Its `utilityStmt` is valid or null.
        unsafe { cast::<pg_sys::CopyStmt>((**statement).utilityStmt) }
            .is_some_and(|copy| copy.is_from)
    };
    // SAFETY: there is always a current context, with a name. `stmts` holds `PlannedStmt`.
    unsafe {
        CStr::from_ptr((*pg_sys::CurrentMemoryContext).name) == COPY_MEMORY_CONTEXT
            && members(portal.stmts).iter().any(is_copy_from)
    }
}

#[unsafe(no_mangle)]
extern "C" fn pg_finfo_pg_idgen_draw_for_copy() -> &'static pg_sys::Pg_finfo_record {
    &pg_sys::Pg_finfo_record { api_version: 1 }
}

/// Hands its arguments on to the generator. It has nothing to drop, so that one's ERROR may jump
/// over it.
///
/// # Safety
///
/// `own` is the executor's call of an expression that [`batchable`] has made.
#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn pg_idgen_draw_for_copy(own: FunctionCallInfo) -> Datum {
    // SAFETY: `fn_extra` holds what `prepare` made for this call site: a function that has been
    // looked up, and room for the arguments that follow our own.
    unsafe {
        let site = (*own).flinfo;
        if (*site).fn_extra.is_null() {
            report::guard(|| (*site).fn_extra = prepare(own).cast());
        }
        let call: FunctionCallInfo = (*site).fn_extra.cast();
        let arguments = (*own).args.as_ptr().add(OWN_ARGUMENTS);
        (*call).args.as_mut_ptr().copy_from_nonoverlapping(arguments, (*call).nargs as usize);
        (*(*call).flinfo).fn_addr.unwrap_unchecked()(call)
    }
}

/// Looks the generator up as the executor would, and makes room for its arguments.
///
/// # Safety
///
/// `own` is a valid call of `draw_for_copy`, and has an `flinfo`.
#[cold]
unsafe fn prepare(own: FunctionCallInfo) -> FunctionCallInfo {
    // SAFETY: a call has `nargs` arguments.
    let arguments = unsafe { (*own).args.as_slice((*own).nargs as usize) };
    if arguments[0].isnull {
        Failure::OnlyForCopy.raise();
    }
    let generator = Oid::from(arguments[1].value.value() as u32);
    // `batchable` has checked the privilege. This tells extensions that audit calls.
    // SAFETY: reads a variable of this process, and runs the hook only if it is set.
    unsafe {
        if { pg_sys::object_access_hook }.is_some() {
            pg_sys::RunFunctionExecuteHook(generator);
        }
    }

    // SAFETY: both are allocated zeroed and large enough, and last as long as the call site.
    unsafe {
        let (memory, count) = ((*(*own).flinfo).fn_mcxt, arguments.len() - OWN_ARGUMENTS);
        let size = size_of::<pg_sys::FunctionCallInfoBaseData>() + size_of_val(arguments);
        let call: FunctionCallInfo = pg_sys::MemoryContextAllocZero(memory, size).cast();
        (*call).flinfo =
            pg_sys::MemoryContextAllocZero(memory, size_of::<pg_sys::FmgrInfo>()).cast();
        (*call).nargs = count as i16;
        (*call).fncollation = (*own).fncollation;
        pg_sys::fmgr_info_cxt(generator, (*call).flinfo, memory);
        call
    }
}
