//! The server as the core's clock and host.

use std::io::Write;
use std::sync::LazyLock;
use std::time::Duration;

use idgen_core::snowflake::Host;
use idgen_core::{Clock, Now, State};

use crate::error::{Failure, Result};
use crate::mark::MarkFile;
use crate::server;

// A loadable function can have no system variables. These are the PostgreSQL extension's defaults.
const MAX_LEAD_MS: i64 = 1000;
const MAX_CLOCK_SKEW_MS: i64 = 24 * 60 * 60 * 1000;

/// The longest that KILL goes unnoticed in a wait.
const NAP: Duration = Duration::from_millis(5);

/// The one state of all the server's threads.
#[inline]
pub fn state() -> &'static State {
    static STATE: LazyLock<Box<State>> = LazyLock::new(|| {
        let state = server::blank_state();
        state.seed(rand::random());
        state
    });
    &STATE
}

pub struct Server;

impl Clock for Server {
    type Error = Box<Failure>;

    #[inline]
    fn now(&self) -> Now {
        server::now()
    }

    fn max_lead(&self) -> i64 {
        MAX_LEAD_MS
    }

    fn sleep(&self, mut duration: Duration) -> Result<()> {
        while !duration.is_zero() {
            let nap = duration.min(NAP);
            std::thread::sleep(nap);
            duration -= nap;
            if server::is_killed() {
                return Err(Failure::Interrupted.into());
            }
        }
        Ok(())
    }
}

impl Host for Server {
    type Store = MarkFile;

    fn max_clock_skew(&self) -> i64 {
        MAX_CLOCK_SKEW_MS
    }

    fn lock_mark(&self) -> Result<MarkFile> {
        MarkFile::lock(self)
    }

    fn clock_stepped_back(&self, ms: i64) {
        log(&format!("the clock stepped back by {ms} ms"));
    }
}

/// Both servers point standard error at their error log. A full log must not fail an insert.
pub fn log(message: &str) {
    let line = format!("{} [Warning] idgen: {message}\n", Server.now().ms);
    let _ = std::io::stderr().write_all(line.as_bytes());
}
