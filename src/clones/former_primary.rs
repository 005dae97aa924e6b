//! Asking the server that `primary_conninfo` names what it is now. The extension contacts no other.
//!
//! A child process asks, with the libpq that the server's own WAL receiver uses. libpq cannot be
//! interrupted while it looks a host name up, but a child can be killed at any point.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::io::{ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};
use std::{mem, panic, ptr};

use pgrx::pg_sys;

use crate::postgres::internals::{self, NO_FREE_SENDER as BUSY};
use crate::postgres::wal;

pub enum Reply {
    Answer(Answer),
    /// A server is up, and has no WAL sender free to answer with.
    Busy,
}

pub struct Answer {
    pub system: u64,
    pub timeline: u32,
    /// Where its WAL ends.
    pub position: u64,
    pub is_standby: bool,
    pub is_read_only: bool,
}

/// Each command, and how many fields of its row make up the answer.
const COMMANDS: [(&CStr, c_int); 3] =
    [(c"IDENTIFY_SYSTEM", 3), (c"SHOW in_hot_standby", 1), (c"SHOW transaction_read_only", 1)];

/// The reply, if there is such a server and it gives one before the deadline.
pub fn ask(deadline: Instant) -> Option<Reply> {
    // SAFETY: the setting is NULL or a C string, and no reload can come while it is in use.
    let conninfo = unsafe { CStr::from_ptr(pg_sys::PrimaryConnInfo.as_ref()?) };
    if conninfo.is_empty() {
        return None;
    }
    let (mut reader, writer) = UnixStream::pair().ok()?;
    reader.set_read_timeout(Some(Duration::from_millis(10))).ok()?;
    let _child = Child::start(writer, || converse(conninfo))?;

    let mut text = Vec::new();
    while let Err(error) = reader.read_to_end(&mut text) {
        pgrx::check_for_interrupts!();
        if error.kind() != ErrorKind::WouldBlock || Instant::now() >= deadline {
            return None;
        }
    }
    if text == BUSY.as_bytes() {
        return Some(Reply::Busy);
    }
    let fields: Vec<_> = str::from_utf8(&text).ok()?.split_whitespace().collect();
    let [system, timeline, position, is_standby, is_read_only] = fields.try_into().ok()?;
    Some(Reply::Answer(Answer {
        system: system.parse().ok()?,
        timeline: timeline.parse().ok()?,
        position: wal::parse(position)?,
        is_standby: is_standby == "on",
        is_read_only: is_read_only == "on",
    }))
}

/// A child process, which is killed when this is dropped.
struct Child(libc::pid_t);

impl Child {
    /// The child writes what `work` gives to `output`. It calls nothing else of the server's.
    fn start(mut output: UnixStream, work: impl FnOnce() -> Option<Vec<u8>>) -> Option<Self> {
        // In a container the postmaster adopts orphans, and takes another status for a crash.
        extern "C" fn give_up(_signal: c_int) {
            // SAFETY: a signal handler may call this.
            unsafe { libc::_exit(0) }
        }
        // SAFETY: a backend has one thread, so its child may call any library. No handler of the
        // server's runs in the child, which leaves by `_exit` without the server's clean-up.
        unsafe {
            let (mut blocked, mut before) = (mem::zeroed(), mem::zeroed());
            libc::sigfillset(&mut blocked);
            libc::sigprocmask(libc::SIG_SETMASK, &blocked, &mut before);
            let pid = libc::fork();
            if pid != 0 {
                libc::sigprocmask(libc::SIG_SETMASK, &before, ptr::null_mut());
                return (pid > 0).then(|| Self(pid));
            }
            // Should the backend be terminated, the child ends by itself and holds up no restart.
            internals::PGSharedMemoryDetach();
            libc::signal(libc::SIGALRM, give_up as *const () as libc::sighandler_t);
            libc::sigdelset(&mut blocked, libc::SIGALRM);
            libc::sigprocmask(libc::SIG_SETMASK, &blocked, ptr::null_mut());
            libc::alarm(2);
            if let Ok(Some(text)) = panic::catch_unwind(panic::AssertUnwindSafe(work)) {
                let _ = output.write_all(&text);
            }
            libc::_exit(0)
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        // SAFETY: the process is our child, and its id stays reserved until it is waited for.
        unsafe {
            libc::kill(self.0, libc::SIGKILL);
            libc::waitpid(self.0, ptr::null_mut(), 0);
        }
    }
}

/// Runs [`COMMANDS`] over a replication connection, and gives their fields with spaces between, or
/// [`BUSY`].
fn converse(conninfo: &CStr) -> Option<Vec<u8>> {
    type Handle = *mut c_void;
    type Strings = *const *const c_char;
    // The first `dbname` is expanded. The second finds the WAL receiver's line of a password file.
    let options = [
        (c"dbname", conninfo),
        (c"replication", c"true"),
        (c"dbname", c"replication"),
        (c"application_name", c"pg_idgen"),
    ];
    let list = |strings: [&CStr; 4]| [&strings.map(CStr::as_ptr)[..], &[ptr::null()]].concat();
    let (keys, values) = (list(options.map(|it| it.0)), list(options.map(|it| it.1)));

    // SAFETY: the types are those of libpq-fe.h. libpq takes a failed connection and a failed
    // result, and then gives no value. This process ends soon, which frees the results.
    unsafe {
        let folder = CStr::from_ptr((&raw const pg_sys::pkglib_path).cast()).to_bytes();
        let path = CString::new([folder, b"/libpqwalreceiver.so"].concat()).ok()?;
        let library = ptr::NonNull::new(libc::dlopen(path.as_ptr(), libc::RTLD_LAZY))?.as_ptr();
        let connect: extern "C" fn(Strings, Strings, c_int) -> Handle =
            function(library, c"PQconnectdbParams")?;
        let execute: extern "C" fn(Handle, *const c_char) -> Handle = function(library, c"PQexec")?;
        let value: extern "C" fn(Handle, c_int, c_int) -> *const c_char =
            function(library, c"PQgetvalue")?;
        let error: extern "C" fn(Handle) -> *const c_char = function(library, c"PQerrorMessage")?;
        let finish: extern "C" fn(Handle) = function(library, c"PQfinish")?;

        let connection = connect(keys.as_ptr(), values.as_ptr(), 1);
        if CStr::from_ptr(error(connection)).to_string_lossy().contains(BUSY) {
            return Some(BUSY.into());
        }
        let mut fields = Vec::new();
        for (command, count) in COMMANDS {
            let result = execute(connection, command.as_ptr());
            for column in 0..count {
                fields.push(CStr::from_ptr(value(result, 0, column).as_ref()?).to_bytes());
            }
        }
        finish(connection);
        Some(fields.join(&b' '))
    }
}

/// A function of a library, or of one that it links.
///
/// # Safety
///
/// `library` is from `dlopen`, and `F` is a pointer to a function of that name's type.
unsafe fn function<F>(library: *mut c_void, name: &CStr) -> Option<F> {
    // SAFETY: by the caller's promise.
    unsafe {
        ptr::NonNull::new(libc::dlsym(library, name.as_ptr())).map(|it| mem::transmute_copy(&it))
    }
}
