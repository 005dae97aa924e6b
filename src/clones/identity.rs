//! What this server is called, and what tells it from its clones.
#![allow(unsafe_code)]

use std::cell::{Cell, OnceCell};
use std::env;
use std::ffi::CStr;

use idgen_core::ownership::{self, Place, Server};
use pgrx::pg_sys;

use crate::error::{Failure, Result};
use crate::postgres::{Local, wal};

static FINGERPRINT: Local<Cell<u64>> = Local::new(Cell::new(0));

/// The host's name as this connection first saw it.
pub fn host_name() -> &'static str {
    static NAME: Local<OnceCell<String>> = Local::new(OnceCell::new());
    NAME.get_or_init(current_host_name)
}

fn current_host_name() -> String {
    let mut name = [0; 256];
    // SAFETY: writes no more than it is told to, which leaves the last zero in place.
    unsafe {
        libc::gethostname(name.as_mut_ptr(), name.len() - 1);
        CStr::from_ptr(name.as_ptr()).to_string_lossy().into_owned()
    }
}

/// The fingerprint that [`current`] last gave. A connection has called that before its first ID.
pub fn fingerprint() -> u64 {
    FINGERPRINT.get()
}

/// This server as it is now. Nothing rewrites `PG_VERSION`, not even `pg_rewind`.
pub fn current() -> Result<Server> {
    const FILE: &str = "PG_VERSION";
    // A backend works in the data directory, and this spelling of it has no symbolic links.
    let directory = env::current_dir().map_err(|error| Failure::DataFile(".", error))?;
    // SAFETY: reads a variable of this process.
    let (host, port) = (current_host_name(), unsafe { pg_sys::PostPortNumber });
    let (fingerprint, files) = ownership::identify(&host, port, &directory, FILE.as_ref())
        .map_err(|error| Failure::DataFile(FILE, error))?;
    FINGERPRINT.set(fingerprint);

    // ASCII suits every database's encoding.
    let host = host.as_bytes().escape_ascii().to_string();
    let directory = directory.as_os_str().as_encoded_bytes().escape_ascii().to_string();
    let (system, timeline) = (wal::system_identifier(), wal::timeline());
    Ok(Server {
        fingerprint,
        system,
        timeline,
        files,
        place: Some(Place { host, port, directory }),
    })
}
