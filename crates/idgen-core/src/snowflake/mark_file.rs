//! The durable mark in a file, for hosts that have no database to keep it in.
//!
//! Servers have such files on disk, so the format is frozen. Numbers are big-endian.
//!
//! | Bytes | Meaning |
//! |---|---|
//! | 0-7 | `idgenmrk` |
//! | 8-11 | The format's version, 1 |
//! | 12-19 | The [`Mark`] |
//! | 20-23 | A CRC-32 of all that comes before it |
//!
//! A later version may change only what lies between the version and the checksum.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::marker::PhantomData;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, TryLockError};
use std::time::Duration;

use super::{Mark, MarkStore};
use crate::Clock;

const MAGIC: [u8; 8] = *b"idgenmrk";
const VERSION: u32 = 1;
/// No format will be longer, so a stray large file is never read whole.
const MAX_BYTES: u64 = 4096;

const LOCK_NAP: Duration = Duration::from_micros(250);
const LOCK_PATIENCE: Duration = Duration::from_secs(30);

/// Why a [`MarkFile`] cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    /// Its contents are not a mark, for this reason.
    #[error("the mark's file is damaged: {0}")]
    Damaged(&'static str),
    /// It has this format, which is a later release's.
    #[error("the mark's file has format {0}, which this release cannot read")]
    Version(u32),
    /// The system refused to "read" or to "write" it.
    #[error("could not {0} the mark's file: {1}")]
    Io(&'static str, io::Error),
    /// Another thread kept it locked for this long.
    #[error("waited {0:?} for another write of the mark's file")]
    Busy(Duration),
}

/// The file of one [`State`](crate::State). Its lock is among threads: two processes must not
/// share a file, nor a node number.
pub struct MarkFile {
    path: PathBuf,
    lock: Mutex<()>,
}

impl MarkFile {
    /// The file at `path`. The first write makes it, and each write uses `path` with `.new` added.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), lock: Mutex::new(()) }
    }

    /// The mark as it stands. Only a missing file counts as a fresh start.
    pub fn peek(&self) -> Result<Mark, FileError> {
        let mut bytes = Vec::new();
        match File::open(&self.path).and_then(|file| file.take(MAX_BYTES).read_to_end(&mut bytes)) {
            Ok(_) => decode(&bytes),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Mark::default()),
            Err(error) => Err(FileError::Io("read", error)),
        }
    }

    /// Waits for sole access. It polls with the clock's naps, because the holder may be stuck on
    /// a failing disk, and the caller must still be able to cancel.
    pub fn lock<C>(&self, clock: &C) -> Result<impl MarkStore<Error = C::Error>, C::Error>
    where
        C: Clock<Error: From<FileError>>,
    {
        let locked = |guard| Locked { file: self, _guard: guard, error: PhantomData };
        let mut waited = Duration::ZERO;
        while waited < LOCK_PATIENCE {
            match self.lock.try_lock() {
                Ok(guard) => return Ok(locked(guard)),
                // The file is whole at whatever point its last writer panicked.
                Err(TryLockError::Poisoned(guard)) => return Ok(locked(guard.into_inner())),
                Err(TryLockError::WouldBlock) => {}
            }
            let nap = LOCK_NAP.max(waited / 16);
            clock.sleep(nap)?;
            waited += nap;
        }
        Err(FileError::Busy(LOCK_PATIENCE).into())
    }

    /// After a power cut at any point, the file has its old or its new contents.
    fn replace(&self, bytes: &[u8]) -> io::Result<()> {
        let draft_path = self.path.with_added_extension("new");
        let mut draft = File::options()
            .write(true)
            .create(true)
            .truncate(true)
            .mode(0o640)
            .open(&draft_path)?;
        draft.write_all(bytes)?;
        draft.sync_all()?;
        fs::rename(&draft_path, &self.path)?;
        let folder = self.path.parent().filter(|folder| *folder != Path::new(""));
        File::open(folder.unwrap_or(Path::new(".")))?.sync_all()
    }
}

struct Locked<'f, E> {
    file: &'f MarkFile,
    _guard: MutexGuard<'f, ()>,
    error: PhantomData<E>,
}

impl<E: From<FileError>> MarkStore for Locked<'_, E> {
    type Error = E;

    fn database(&self) -> u32 {
        0
    }

    /// This may give a mark whose sync failed. `OwnMarks` has not recorded that one as written,
    /// so the generator writes again before it relies on it.
    fn read(&mut self) -> Result<Mark, E> {
        Ok(self.file.peek()?)
    }

    fn write(&mut self, mark: Mark) -> Result<(), E> {
        Ok(self.file.replace(&encode(mark)).map_err(|error| FileError::Io("write", error))?)
    }
}

fn encode(mark: Mark) -> Vec<u8> {
    let mut bytes = [&MAGIC[..], &VERSION.to_be_bytes(), &mark.0.to_be_bytes()].concat();
    bytes.extend(crc32fast::hash(&bytes).to_be_bytes());
    bytes
}

fn decode(bytes: &[u8]) -> Result<Mark, FileError> {
    let wrong_length = || FileError::Damaged("it has the wrong length");
    let (body, checksum) = bytes.split_last_chunk().ok_or_else(wrong_length)?;
    let body_after_magic =
        body.strip_prefix(&MAGIC).ok_or(FileError::Damaged("it does not begin as a mark"))?;
    if crc32fast::hash(body) != u32::from_be_bytes(*checksum) {
        return Err(FileError::Damaged("its checksum does not match"));
    }
    let (version, mark) = body_after_magic.split_first_chunk().ok_or_else(wrong_length)?;
    match u32::from_be_bytes(*version) {
        VERSION => Ok(Mark(i64::from_be_bytes(mark.try_into().map_err(|_| wrong_length())?))),
        other => Err(FileError::Version(other)),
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
            assert!(matches!(decode(&bytes), Err(FileError::Damaged(_))), "{bytes:?}");
        }
    }
}
