//! The `pg_idgen.*` settings.

use std::cell::Cell;
use std::ffi::{CStr, CString, c_char, c_void};

use idgen_core::ownership::Policy;
use idgen_core::snowflake::{DEFAULT_MAX_CLOCK_SKEW_MS, DEFAULT_MAX_LEAD_MS};
use idgen_core::uuid::Mac;
use pgrx::pg_sys::{self, AsPgCStr};
use pgrx::{GucContext, GucFlags, GucRegistry, GucSetting, PostgresGucEnum, pg_guard};

use super::{Local, mark};
use crate::clones;
use crate::error::{Failure, Result};

/// The value of a node setting that nobody has set.
pub const UNSET: i32 = -1;

static DC: GucSetting<i32> = GucSetting::<i32>::new(UNSET);
static WORKER: GucSetting<i32> = GucSetting::<i32>::new(UNSET);
static MAX_LEAD: GucSetting<i32> = GucSetting::<i32>::new(DEFAULT_MAX_LEAD_MS as i32);
/// A real, since an integer of milliseconds ends at 24 days and a wrong clock can be years off.
static MAX_CLOCK_SKEW: GucSetting<f64> = GucSetting::<f64>::new(DEFAULT_MAX_CLOCK_SKEW_MS as f64);
static UUID_NODE: GucSetting<Option<CString>> = GucSetting::<Option<CString>>::new(Some(c"random"));
static WORKER_FROM: GucSetting<WorkerFrom> = GucSetting::<WorkerFrom>::new(WorkerFrom::Unset);
static TIME_BOUNDS: GucSetting<bool> = GucSetting::<bool>::new(true);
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

/// [`UUID_NODE`], parsed.
static NODE: Local<Cell<UuidNode>> = Local::new(Cell::new(UuidNode::Random));

#[derive(Clone, Copy)]
enum UuidNode {
    Random,
    Host,
    Address(Mac),
}

/// `GUC_ALLOW_IN_PARALLEL` of utils/guc.h, which the minor releases before August 2024 lack.
///
/// Defining a setting applies the value that was waiting for it. Without this flag, the server
/// refuses that when a parallel query is what loads the library, and the value is lost.
const ANY_TIME: GucFlags = GucFlags::from_bits_retain(if cfg!(feature = "pg14") {
    0x20_0000
} else if cfg!(feature = "pg15") {
    0x40_0000
} else {
    0x8000
});

/// The longest `pg_idgen.uuid_node` that is read, in bytes.
const MAX_UUID_NODE: usize = 1024;

pub fn register() {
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
    // SAFETY: the hooks that can fail are guarded, and the prefix is a C string.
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
        GucRegistry::define_string_guc_with_hooks(
            c"pg_idgen.uuid_node",
            c"The node of UUID versions 1 and 6.",
            c"random (new at each start), mac (this host's, which it reveals), or an address.",
            &UUID_NODE,
            GucContext::Suset,
            ANY_TIME,
            Some(check_uuid_node),
            Some(assign_uuid_node),
            None,
        );
        #[cfg(feature = "pg14")]
        pg_sys::EmitWarningsOnPlaceholders(c"pg_idgen".as_ptr());
        #[cfg(not(feature = "pg14"))]
        pg_sys::MarkGUCPrefixReserved(c"pg_idgen".as_ptr());
    }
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

pub fn on_copy() -> Policy {
    match ON_COPY.get() {
        OnCopy::Auto => Policy::Auto,
        OnCopy::Warn => Policy::Warn,
        OnCopy::Refuse => Policy::Refuse,
    }
}

/// A generator would otherwise go by the old value for the rest of the millisecond.
extern "C-unwind" fn apply_to_next_id<T>(_value: T, _extra: *mut c_void) {
    mark::check_again();
    clones::forget_admitted();
}

pub fn max_lead_ms() -> i64 {
    read(&MAX_LEAD).into()
}

pub fn max_clock_skew_ms() -> i64 {
    MAX_CLOCK_SKEW.get() as i64
}

/// The node of versions 1 and 6, or `None` for the random one.
#[inline]
pub fn uuid_node() -> Result<Option<Mac>> {
    match NODE.get() {
        UuidNode::Random => Ok(None),
        UuidNode::Address(address) => Ok(Some(address)),
        UuidNode::Host => host_address().map(Some),
    }
}

#[cold]
fn host_address() -> Result<Mac> {
    let address = mac_address::get_mac_address().ok().flatten().ok_or(Failure::NoMacAddress)?;
    NODE.set(UuidNode::Address(address.bytes()));
    Ok(address.bytes())
}

/// # Safety
///
/// `text` is NULL or a C string.
unsafe fn parse_uuid_node(text: *const c_char) -> Option<UuidNode> {
    // SAFETY: by the caller's promise.
    let text = unsafe { CStr::from_ptr(text.as_ref()?) }.to_str().ok()?;
    let text = Some(text).filter(|text| text.len() <= MAX_UUID_NODE)?;
    match text.trim().to_ascii_lowercase().as_str() {
        "random" => Some(UuidNode::Random),
        "mac" => Some(UuidNode::Host),
        address => {
            let digits = address.replace([':', '-', '.', ' '], "");
            let hexadecimal = digits.len() == 12 && digits.bytes().all(|c| c.is_ascii_hexdigit());
            let number = u64::from_str_radix(&digits, 16).ok().filter(|_| hexadecimal)?;
            let [_, _, bytes @ ..] = number.to_be_bytes();
            Some(UuidNode::Address(bytes))
        }
    }
}

#[pg_guard]
unsafe extern "C-unwind" fn check_uuid_node(
    value: *mut *mut c_char,
    _extra: *mut *mut c_void,
    _source: pg_sys::GucSource::Type,
) -> bool {
    // SAFETY: the server passes the new value, and reads the hint before freeing its context.
    unsafe {
        let valid = parse_uuid_node(*value).is_some();
        if !valid {
            let hint = "Use random, mac, or an address such as 08:00:2b:01:02:03.";
            pg_sys::GUC_check_errhint_string = hint.as_pg_cstr();
        }
        valid
    }
}

#[pg_guard]
unsafe extern "C-unwind" fn assign_uuid_node(value: *const c_char, _extra: *mut c_void) {
    // SAFETY: the server passes a value that the check hook has accepted.
    NODE.set(unsafe { parse_uuid_node(value) }.unwrap_or(UuidNode::Random));
}
