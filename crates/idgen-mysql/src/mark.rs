//! The mark's file, and whether it can be written.

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use idgen_core::Clock;
use idgen_core::snowflake::{FileError, Mark, MarkFile, MarkStore};

use crate::error::{Failure, Result};
use crate::files::MARK_FILE;
use crate::server;

/// A write that takes this long counts as stuck. Every call is waiting for it by then.
const STUCK: Duration = Duration::from_secs(2);

static FILE: LazyLock<MarkFile> = LazyLock::new(|| MarkFile::new(MARK_FILE));

#[derive(Clone, Copy)]
enum LastWrite {
    /// It succeeded, or there has been none.
    Sound,
    Running(Instant),
    Failed,
}

/// This lock is never held during a write, so the status can be told while the disk hangs.
fn last_write() -> MutexGuard<'static, LastWrite> {
    static LAST_WRITE: Mutex<LastWrite> = Mutex::new(LastWrite::Sound);
    LAST_WRITE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Waits for sole access to the file.
pub fn lock(
    clock: &impl Clock<Error = Box<Failure>>,
) -> Result<impl MarkStore<Error = Box<Failure>>> {
    FILE.lock(clock).map(Watched)
}

/// The mark as it stands.
pub fn peek() -> Result<Mark> {
    Ok(FILE.peek()?)
}

/// Fails with the reason why a call could not write the mark now, as far as that can be known.
/// While all is well it writes nothing, so it may be called as often as a monitor likes.
pub fn check_writable(clock: &impl Clock<Error = Box<Failure>>) -> Result<()> {
    let last = *last_write();
    match last {
        LastWrite::Running(since) if since.elapsed() >= STUCK => {
            Err(FileError::Busy(Duration::from_secs(since.elapsed().as_secs())).into())
        }
        // Only another write can tell whether the disk has been fixed since.
        LastWrite::Failed => {
            let mut store = lock(clock)?;
            let mark = store.read()?;
            store.write(mark)
        }
        _ => Ok(server::check_data_directory().map_err(|error| FileError::Io("write", error))?),
    }
}

/// A store that notes how each write went.
struct Watched<S>(S);

impl<S: MarkStore> MarkStore for Watched<S> {
    type Error = S::Error;

    fn database(&self) -> u32 {
        self.0.database()
    }

    fn read(&mut self) -> Result<Mark, S::Error> {
        self.0.read()
    }

    fn write(&mut self, mark: Mark) -> Result<(), S::Error> {
        *last_write() = LastWrite::Running(Instant::now());
        let result = self.0.write(mark);
        *last_write() = if result.is_ok() { LastWrite::Sound } else { LastWrite::Failed };
        result
    }
}
