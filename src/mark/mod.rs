//! The high-water mark: a time, kept on disk, that no Snowflake ID of the database has reached.
//!
//! It is kept in a sequence: that is outside transactions, WAL takes it to standbys and archives,
//! and `pg_extension_config_dump` takes it into dumps.
//!
//! | File | Job |
//! |---|---|
//! | `sequence`, `page` | Find and open the sequence, and read and write its page |
//! | `lock` | Keeps DDL away, and gives sole access |
//! | `check` | Tells when a connection must read the mark again |
//! | `standby` | Waits for its replication |
//! | `all_databases` | Shares it with the server's other databases |

mod all_databases;
mod check;
mod lock;
mod page;
mod sequence;
mod standby;

use idgen_core::snowflake::Mark;
use pgrx::pg_sys;

pub use self::check::{check, check_again, check_twice, is_checked, register};
pub use self::lock::{HeldMark, LockedMark, PrivateLock};
use self::sequence::Sequence;
pub use self::sequence::changes;
pub use self::standby::await_standbys;
use crate::error::Result;

/// The stored mark, which may not be on disk yet.
pub fn peek() -> Result<Mark> {
    Ok(Sequence::open(pg_sys::AccessShareLock)?.page().read().mark)
}

/// The list of owners that 0.2.0 left beside the mark.
pub fn peek_owner_list() -> Result<Vec<u8>> {
    Ok(Sequence::open(pg_sys::AccessShareLock)?.page().read_owner_list())
}
