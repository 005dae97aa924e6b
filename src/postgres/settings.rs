//! The `pg_idgen.*` settings, apart from `uuid_node`, which is in `uuid/mac.rs`.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::c_void;

use idgen_core::ownership::Policy;
use idgen_core::snowflake::{DEFAULT_MAX_CLOCK_SKEW_MS, DEFAULT_MAX_LEAD_MS};
use pgrx::{GucContext, GucFlags, GucRegistry, GucSetting, PostgresGucEnum};

use super::Local;
use super::internals::{self, GUC_ALLOW_IN_PARALLEL as ANY_TIME};

/// The value of a node setting that nobody has set.
pub const UNSET: i32 = -1;

static DC: GucSetting<i32> = GucSetting::<i32>::new(UNSET);
static WORKER: GucSetting<i32> = GucSetting::<i32>::new(UNSET);
static MAX_LEAD: GucSetting<i32> = GucSetting::<i32>::new(DEFAULT_MAX_LEAD_MS as i32);
/// A real, since an integer of milliseconds ends at 24 days and a wrong clock can be years off.
static MAX_CLOCK_SKEW: GucSetting<f64> = GucSetting::<f64>::new(DEFAULT_MAX_CLOCK_SKEW_MS as f64);
static WORKER_FROM: GucSetting<WorkerFrom> = GucSetting::<WorkerFrom>::new(WorkerFrom::Unset);
static TIME_BOUNDS: GucSetting<bool> = GucSetting::<bool>::new(true);
static BATCH_INSERTS: GucSetting<bool> = GucSetting::<bool>::new(true);
static ON_COPY: GucSetting<OnCopy> = GucSetting::<OnCopy>::new(OnCopy::Auto);

#[derive(Clone, Copy, PostgresGucEnum)]
pub enum WorkerFrom {
    #[name = c"unset"]
    Unset,
    #[name = c"hostname"]
    Hostname,
    /// The same as `unset`, as a configuration tool writes it.
    #[name = c""]
    #[hidden = true]
    Empty,
}

#[derive(Clone, Copy, PostgresGucEnum)]
enum OnCopy {
    #[name = c"auto"]
    Auto,
    #[name = c"warn"]
    Warn,
    #[name = c"refuse"]
    Refuse,
}

/// Makes a change of a setting apply to the next ID. A generator would otherwise go by the old
/// value for the rest of the millisecond.
static ON_CHANGE: Local<Cell<fn()>> = Local::new(Cell::new(|| ()));

pub fn register(on_change: fn()) {
    ON_CHANGE.set(on_change);
    for (name, text, setting) in [
        (c"pg_idgen.dc", c"The data centre number of snowflake_next().", &DC),
        (c"pg_idgen.worker", c"The worker number of snowflake_next().", &WORKER),
    ] {
        let more = c"No two writable servers may share both numbers. -1 is unset.";
        let context = GucContext::Userset;
        GucRegistry::define_int_guc(name, text, more, setting, UNSET, i32::MAX, context, ANY_TIME);
    }
    GucRegistry::define_int_guc(
        c"pg_idgen.max_lead",
        c"How far a burst may borrow ahead of the clock before it waits.",
        c"0 never borrows.",
        &MAX_LEAD,
        0,
        i32::MAX,
        GucContext::Suset,
        GucFlags::UNIT_MS | ANY_TIME,
    );
    GucRegistry::define_bool_guc(
        c"pg_idgen.time_bounds",
        c"Lets the planner turn conditions on a key's time into bounds on the key.",
        c"It also lets it sort by the key instead of the key's time.",
        &TIME_BOUNDS,
        GucContext::Userset,
        GucFlags::EXPLAIN | ANY_TIME,
    );
    GucRegistry::define_bool_guc(
        c"pg_idgen.batch_inserts",
        c"Lets COPY FROM insert its rows in batches although a default calls a generator.",
        c"Off, COPY inserts them one by one, as it does for any other volatile default.",
        &BATCH_INSERTS,
        GucContext::Userset,
        ANY_TIME,
    );
    // SAFETY: the hook cannot fail.
    unsafe {
        GucRegistry::define_float_guc_with_hooks(
            c"pg_idgen.max_clock_skew",
            c"How far the clock may be behind the last ID or the durable mark.",
            c"Beyond this, snowflake_next fails and changes nothing.",
            &MAX_CLOCK_SKEW,
            0.0,
            1e13,
            GucContext::Suset,
            GucFlags::UNIT_MS | ANY_TIME,
            None,
            Some(apply_to_next_id),
            None,
        );
        GucRegistry::define_enum_guc_with_hooks(
            c"pg_idgen.worker_from",
            c"Where the worker number comes from while pg_idgen.worker is unset.",
            c"hostname takes the number that ends the first label of the host's name.",
            &WORKER_FROM,
            GucContext::Suset,
            ANY_TIME,
            None,
            Some(apply_to_next_id),
            None,
        );
        GucRegistry::define_enum_guc_with_hooks(
            c"pg_idgen.on_copy",
            c"What a server does about a node number that it inherited from another.",
            c"auto takes the number over after a failover, and refuses it to a clone.",
            &ON_COPY,
            GucContext::Suset,
            ANY_TIME,
            None,
            Some(apply_to_next_id),
            None,
        );
    }
    internals::reserve_setting_prefix(c"pg_idgen");
}

/// `GucSetting::get` checks the thread, which costs a function call on the hot path.
#[inline]
fn read(setting: &GucSetting<i32>) -> i32 {
    // SAFETY: only this process's one thread writes the value.
    unsafe { *setting.as_ptr() }
}

/// `pg_idgen.dc` and `pg_idgen.worker`; either may be [`UNSET`].
#[inline]
pub fn node() -> [i32; 2] {
    [read(&DC), read(&WORKER)]
}

pub fn worker_from() -> WorkerFrom {
    WORKER_FROM.get()
}

pub fn time_bounds() -> bool {
    TIME_BOUNDS.get()
}

pub fn batch_inserts() -> bool {
    BATCH_INSERTS.get()
}

pub fn on_copy() -> Policy {
    match ON_COPY.get() {
        OnCopy::Auto => Policy::Auto,
        OnCopy::Warn => Policy::Warn,
        OnCopy::Refuse => Policy::Refuse,
    }
}

extern "C-unwind" fn apply_to_next_id<T>(_value: T, _extra: *mut c_void) {
    ON_CHANGE.get()();
}

pub fn max_lead_ms() -> i64 {
    read(&MAX_LEAD).into()
}

pub fn max_clock_skew_ms() -> i64 {
    MAX_CLOCK_SKEW.get() as i64
}
