//! The marks of all of a server's databases, in one file of the data directory.
//!
//! The counters serve every database, but a backend can read only its own database's mark. After a
//! restart, this file tells it how far the others had come. It holds Unix milliseconds in 8
//! little-endian bytes for each database, by OID modulo [`SLOTS`].
//!
//! It is not flushed. The kernel keeps it through a crash of the server, and a machine takes longer
//! to start again than a burst can lead the clock.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::time::UNIX_EPOCH;

use idgen_core::{Clock, UnixMs};

use crate::postgres::{Backend, wal};

pub const FILE: &str = "pg_idgen.marks";
const SLOTS: u32 = 1024;

fn open() -> io::Result<File> {
    File::options().read(true).write(true).create(true).truncate(false).open(FILE)
}

fn stored() -> io::Result<Vec<UnixMs>> {
    let mut bytes = vec![0; SLOTS as usize * 8];
    open()?.read_at(&mut bytes, 0)?;
    Ok(bytes.as_chunks().0.iter().map(|slot| UnixMs(i64::from_le_bytes(*slot))).collect())
}

/// The times that IDs of any database may have come up to.
pub fn read() -> io::Result<Vec<UnixMs>> {
    let mut times = stored()?;
    times.extend(after_failover());
    Ok(times)
}

/// WAL does not carry the file. But no burst of the former primary can have gone further than the
/// lead allows from the moment of the promotion, which is when the history file was written.
fn after_failover() -> Option<UnixMs> {
    let file = wal::was_promoted().then(|| fs::metadata(wal::history_file(wal::timeline())))?;
    let promoted = file.ok()?.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
    let promoted = UnixMs(promoted.as_millis() as i64).min(Backend::Generating.now().ms);
    Some(promoted.plus(Backend::Generating.max_lead()))
}

pub fn raise(database: u32, time: UnixMs) -> io::Result<()> {
    let (file, place, mut slot) = (open()?, u64::from(database % SLOTS) * 8, [0; 8]);
    file.read_at(&mut slot, place)?;
    file.write_all_at(&time.0.max(i64::from_le_bytes(slot)).to_le_bytes(), place)
}

/// The caller keeps all databases from writing meanwhile.
pub fn lower(ceiling: UnixMs) -> io::Result<()> {
    let slots = stored()?.into_iter().flat_map(|time| time.min(ceiling).0.to_le_bytes());
    open()?.write_all_at(&slots.collect::<Vec<_>>(), 0)
}
