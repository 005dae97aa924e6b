//! What tells a server from its clones.

use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::UNIX_EPOCH;

use crate::uuid::{self, Uuid};

/// A server as it was at one moment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Server {
    /// A hash of `files` and `place`. See [`identify`].
    pub fingerprint: u64,
    /// The system identifier. Every clone shares it, and `pg_upgrade` changes it.
    pub system: u64,
    /// The timeline. Each promotion and each recovery from an archive starts a new one.
    pub timeline: u32,
    /// What a copy of the data directory changes.
    pub files: Files,
    /// What a move changes. 0.2.0 did not record it.
    pub place: Option<Place>,
}

/// One file of the data directory that nothing ever rewrites. The device number is left out, since
/// a reboot can change it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Files {
    /// Its inode number.
    pub inode: u64,
    /// Its birth time in Unix microseconds, if the file system keeps one.
    pub born: Option<i64>,
}

/// Where a server runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The host's name.
    pub host: String,
    /// The port.
    pub port: i32,
    /// The real path of the data directory.
    pub directory: String,
}

impl Files {
    /// No copy keeps a birth time. The inode decides only without one, because some file systems
    /// number their files anew at each mount.
    pub fn are(self, other: Self) -> bool {
        self.born.zip(other.born).map_or(self.inode == other.inode, |(own, its)| own == its)
    }
}

impl Server {
    /// Whether both are the same files in the same place, on whatever timeline.
    pub fn is(&self, other: &Self) -> bool {
        self.fingerprint == other.fingerprint
            || self.place.is_some() && self.place == other.place && self.files.are(other.files)
    }
}

/// The fingerprint of a server, and its [`Files`] as `file` shows them.
///
/// A restart keeps the fingerprint. A copy of the files, a disk snapshot on another machine, and a
/// server that was set up apart each have another. Records hold it, so its spelling is frozen.
pub fn identify(host: &str, port: i32, directory: &Path, file: &Path) -> io::Result<(u64, Files)> {
    let file = fs::metadata(file)?;
    let born = file.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    let numbers = format!("{host} {port} {} {} ", file.ino(), born.unwrap_or_default().as_nanos());
    let facts = [numbers.as_bytes(), directory.as_os_str().as_encoded_bytes()].concat();
    let born = born.map(|time| time.as_micros() as i64).filter(|micros| *micros > 0);
    Ok((uuid::v8(Uuid::nil(), &facts).as_u64_pair().1, Files { inode: file.ino(), born }))
}
