//! The setting `pg_idgen.uuid_node`: the MAC address that UUIDs of versions 1 and 6 carry.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::{CStr, CString, c_char, c_void};

use idgen_core::uuid::Mac;
use pgrx::pg_sys::{self, AsPgCStr};
use pgrx::{GucContext, GucRegistry, GucSetting, pg_guard};

use crate::error::{Failure, Result};
use crate::postgres::Local;
use crate::postgres::internals::GUC_ALLOW_IN_PARALLEL;

/// The longest value that is read, in bytes.
const MAX_LENGTH: usize = 1024;

static SETTING: GucSetting<Option<CString>> = GucSetting::<Option<CString>>::new(Some(c"random"));

/// [`SETTING`], parsed.
static CHOICE: Local<Cell<Choice>> = Local::new(Cell::new(Choice::Random));

#[derive(Clone, Copy)]
enum Choice {
    Random,
    Host,
    Address(Mac),
}

pub fn register() {
    // SAFETY: both hooks are guarded.
    unsafe {
        GucRegistry::define_string_guc_with_hooks(
            c"pg_idgen.uuid_node",
            c"The node of UUID versions 1 and 6.",
            c"random (new at each start), mac (this host's, which it reveals), or an address.",
            &SETTING,
            GucContext::Suset,
            GUC_ALLOW_IN_PARALLEL,
            Some(check),
            Some(assign),
            None,
        );
    }
}

/// The address, or `None` for the random one.
#[inline]
pub fn configured() -> Result<Option<Mac>> {
    match CHOICE.get() {
        Choice::Random => Ok(None),
        Choice::Address(address) => Ok(Some(address)),
        Choice::Host => host_address().map(Some),
    }
}

#[cold]
fn host_address() -> Result<Mac> {
    let address = mac_address::get_mac_address().ok().flatten().ok_or(Failure::NoMacAddress)?;
    CHOICE.set(Choice::Address(address.bytes()));
    Ok(address.bytes())
}

/// # Safety
///
/// `text` is NULL or a C string.
unsafe fn parse(text: *const c_char) -> Option<Choice> {
    // SAFETY: by the caller's promise.
    let text = unsafe { CStr::from_ptr(text.as_ref()?) }.to_str().ok()?;
    let text = Some(text).filter(|text| text.len() <= MAX_LENGTH)?;
    match text.trim().to_ascii_lowercase().as_str() {
        "random" => Some(Choice::Random),
        "mac" => Some(Choice::Host),
        address => {
            let digits = address.replace([':', '-', '.', ' '], "");
            let hexadecimal = digits.len() == 12 && digits.bytes().all(|c| c.is_ascii_hexdigit());
            let number = u64::from_str_radix(&digits, 16).ok().filter(|_| hexadecimal)?;
            let [_, _, bytes @ ..] = number.to_be_bytes();
            Some(Choice::Address(bytes))
        }
    }
}

#[pg_guard]
unsafe extern "C-unwind" fn check(
    value: *mut *mut c_char,
    _extra: *mut *mut c_void,
    _source: pg_sys::GucSource::Type,
) -> bool {
    // SAFETY: the server passes the new value, and reads the hint before freeing its context.
    unsafe {
        let valid = parse(*value).is_some();
        if !valid {
            let hint = "Use random, mac, or an address such as 08:00:2b:01:02:03.";
            pg_sys::GUC_check_errhint_string = hint.as_pg_cstr();
        }
        valid
    }
}

#[pg_guard]
unsafe extern "C-unwind" fn assign(value: *const c_char, _extra: *mut c_void) {
    // SAFETY: the server passes a value that the check hook has accepted.
    CHOICE.set(unsafe { parse(value) }.unwrap_or(Choice::Random));
}
