//! What idgen-core needs from the program that hosts it: a clock, a way to wait, the state that
//! all connections share, and a place to keep the mark.

use std::io::Write;
use std::sync::LazyLock;
use std::time::Duration;

use idgen_core::snowflake::{
    DEFAULT_MAX_CLOCK_SKEW_MS, DEFAULT_MAX_LEAD_MS, Host, Mark, MarkStore,
};
use idgen_core::{Clock, Now, State, ownership};

use crate::error::{Failure, Result};
use crate::{mark, server};

/// The counters that all the server's threads share. The first call makes them.
#[inline]
pub fn state() -> &'static State {
    static STATE: LazyLock<Box<State>> = LazyLock::new(|| {
        let state = server::blank_state();
        state.seed(rand::random());
        state
    });
    &STATE
}

/// The running server. A loadable function cannot define system variables, so the limits on how
/// far IDs may run ahead of the clock are fixed at the core's defaults.
pub struct Server;

impl Clock for Server {
    type Error = Box<Failure>;

    #[inline]
    fn now(&self) -> Now {
        server::now()
    }

    fn max_lead(&self) -> i64 {
        DEFAULT_MAX_LEAD_MS
    }

    fn nap(&self, duration: Duration) -> Result<()> {
        std::thread::sleep(duration);
        let is_killed = server::Session::current().is_some_and(server::Session::is_killed);
        if is_killed { Err(Failure::Interrupted.into()) } else { Ok(()) }
    }
}

impl Host for Server {
    fn max_clock_skew(&self) -> i64 {
        DEFAULT_MAX_CLOCK_SKEW_MS
    }

    /// The server works in its data directory, which is the one thing that no other server has.
    /// The offset is only a safety net, so a failure to read the directory fails no insert.
    fn fingerprint(&self) -> u64 {
        static FINGERPRINT: LazyLock<u64> = LazyLock::new(|| {
            let folder = std::env::current_dir().unwrap_or_default();
            let identity = ownership::identify(&server::host_name(), 0, &folder, &folder);
            identity.map_or_else(|_| rand::random(), |(fingerprint, _)| fingerprint)
        });
        *FINGERPRINT
    }

    fn lock_mark(&self) -> Result<impl MarkStore<Error = Box<Failure>>> {
        mark::lock(self)
    }

    fn peek_mark(&self) -> Result<Mark> {
        mark::peek()
    }

    fn clock_stepped_back(&self, ms: i64) {
        log(&format!("the clock stepped back by {ms} ms"));
    }
}

/// Writes a warning to standard error, which both servers send to their error log. A failed write
/// is ignored, because a full log must not fail an insert.
pub fn log(message: &str) {
    let line = format!("{} [Warning] idgen: {message}\n", Server.now().ms);
    let _ = std::io::stderr().write_all(line.as_bytes());
}
