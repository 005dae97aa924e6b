//! The durable mark, as a file in the data directory, which is the server's working directory.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::sync::{Mutex, MutexGuard, TryLockError};
use std::time::Duration;

use idgen_core::Clock;
use idgen_core::snowflake::{Mark, MarkStore};

use crate::error::{Failure, Result};

pub const FILE: &str = "idgen.mark";
const DRAFT: &str = "idgen.mark.new";
/// Anyone may call a loadable function, so the right to reset is the right to create this file.
pub const RESET_FILE: &str = "idgen.reset";

const MAGIC: [u8; 8] = *b"idgenmrk";
const VERSION: u32 = 1;
/// No format will be longer, so a stray large file is never read whole.
const MAX_BYTES: u64 = 4096;

const LOCK_NAP: Duration = Duration::from_micros(250);
const LOCK_PATIENCE: Duration = Duration::from_secs(30);

static LOCK: Mutex<()> = Mutex::new(());

/// Sole access to the file.
pub struct MarkFile {
    _lock: MutexGuard<'static, ()>,
}

impl MarkFile {
    /// Polls, because the holder may be stuck on a failing disk, and KILL must still work.
    pub fn lock(clock: &impl Clock<Error = Box<Failure>>) -> Result<Self> {
        let mut waited = Duration::ZERO;
        while waited < LOCK_PATIENCE {
            match LOCK.try_lock() {
                Ok(lock) => return Ok(Self { _lock: lock }),
                // The file is whole whenever its writer stops.
                Err(TryLockError::Poisoned(lock)) => return Ok(Self { _lock: lock.into_inner() }),
                Err(TryLockError::WouldBlock) => {}
            }
            let nap = LOCK_NAP.max(waited / 16);
            clock.sleep(nap)?;
            waited += nap;
        }
        Err(Failure::MarkBusy(LOCK_PATIENCE).into())
    }
}

impl MarkStore for MarkFile {
    type Error = Box<Failure>;

    fn database(&self) -> u32 {
        0
    }

    /// A mark whose sync failed may be read here. The core has not recorded it as written, so it
    /// writes again before it relies on it.
    fn read(&mut self) -> Result<Mark> {
        peek()
    }

    fn write(&mut self, mark: Mark) -> Result<()> {
        replace(&encode(mark)).map_err(|error| Failure::MarkIo("write", error).into())
    }
}

/// The mark as it stands. Only a server that has no file starts afresh.
pub fn peek() -> Result<Mark> {
    let mut bytes = Vec::new();
    match File::open(FILE).and_then(|file| file.take(MAX_BYTES).read_to_end(&mut bytes)) {
        Ok(_) => Ok(decode(&bytes)?),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Mark::default()),
        Err(error) => Err(Failure::MarkIo("read", error).into()),
    }
}

/// Uses up the operator's permission for one reset.
pub fn take_reset_permission() -> Result<()> {
    fs::remove_file(RESET_FILE).map_err(|error| Failure::ResetNotAllowed(error).into())
}

/// After a power cut at any point, the file has its old or its new contents.
fn replace(bytes: &[u8]) -> io::Result<()> {
    let mut draft =
        File::options().write(true).create(true).truncate(true).mode(0o640).open(DRAFT)?;
    draft.write_all(bytes)?;
    draft.sync_all()?;
    fs::rename(DRAFT, FILE)?;
    File::open(".")?.sync_all()
}

/// The magic, the version, the mark, and a CRC-32 of those, with numbers big-endian. A later
/// format may change only what lies between the version and the checksum.
fn encode(mark: Mark) -> Vec<u8> {
    let mut bytes = [&MAGIC[..], &VERSION.to_be_bytes(), &mark.0.to_be_bytes()].concat();
    bytes.extend(crc32fast::hash(&bytes).to_be_bytes());
    bytes
}

fn decode(bytes: &[u8]) -> Result<Mark, Failure> {
    let wrong_length = || Failure::MarkDamaged("it has the wrong length");
    let (body, checksum) = bytes.split_last_chunk().ok_or_else(wrong_length)?;
    let body_after_magic =
        body.strip_prefix(&MAGIC).ok_or(Failure::MarkDamaged("it does not begin as a mark"))?;
    if crc32fast::hash(body) != u32::from_be_bytes(*checksum) {
        return Err(Failure::MarkDamaged("its checksum does not match"));
    }
    let (version, mark) = body_after_magic.split_first_chunk().ok_or_else(wrong_length)?;
    match u32::from_be_bytes(*version) {
        VERSION => Ok(Mark(i64::from_be_bytes(mark.try_into().map_err(|_| wrong_length())?))),
        other => Err(Failure::MarkVersion(other)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MARK: Mark = Mark(0x0123_4567_89ab_cdef);

    #[test]
    fn a_mark_reads_back_as_written() {
        assert_eq!(decode(&encode(MARK)).unwrap(), MARK);
    }

    #[test]
    fn every_flipped_bit_and_every_cut_is_damage() {
        let whole = encode(MARK);
        let flipped = (0..whole.len() * 8).map(|bit| {
            let mut bytes = whole.clone();
            bytes[bit / 8] ^= 1 << (bit % 8);
            bytes
        });
        for bytes in flipped.chain((0..whole.len()).map(|length| whole[..length].to_vec())) {
            assert!(matches!(decode(&bytes), Err(Failure::MarkDamaged(_))), "{bytes:?}");
        }
    }
}
