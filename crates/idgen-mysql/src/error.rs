//! Every way in which a call fails, and the error that the client gets.

use std::time::Duration;
use std::{fmt, io};

use idgen_core::{Error, Excerpt};

use crate::mark::{FILE, RESET_FILE};

/// Boxed, so that a result fits in registers.
pub type Result<T, E = Box<Failure>> = std::result::Result<T, E>;

// These numbers mean the same in MySQL and MariaDB, and IGNORE turns none into a warning.
const ER_UNKNOWN_ERROR: u32 = 1105;
const ER_WRONG_ARGUMENTS: u32 = 1210;
const ER_QUERY_INTERRUPTED: u32 = 1317;

#[derive(Debug)]
pub enum Failure {
    Core(Error),
    Null(&'static str),
    Invalid { name: &'static str, value: Excerpt, expected: &'static str },
    UnknownCharset,
    MarkDamaged(&'static str),
    MarkVersion(u32),
    MarkIo(&'static str, io::Error),
    MarkBusy(Duration),
    ResetNotAllowed(io::Error),
    Interrupted,
    Panic,
}

impl Failure {
    pub fn code(&self) -> u32 {
        match self {
            Self::Core(Error::ClockBehind { .. }) => ER_UNKNOWN_ERROR,
            Self::Core(_) | Self::Null(_) | Self::Invalid { .. } | Self::UnknownCharset => {
                ER_WRONG_ARGUMENTS
            }
            Self::Interrupted => ER_QUERY_INTERRUPTED,
            _ => ER_UNKNOWN_ERROR,
        }
    }
}

impl From<Error> for Box<Failure> {
    #[cold]
    fn from(error: Error) -> Self {
        Self::new(Failure::Core(error))
    }
}

/// These servers have no field for a hint, so it follows the message.
impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Core(error @ Error::ClockBehind { .. }) => write!(
                f,
                "{error}. {} Correct the clock. If it is right now and was wrong before, create \
                 the file {RESET_FILE} in the data directory and call snowflake_reset().",
                error.hint()
            ),
            Self::Core(error) => write!(f, "{error}. {}", error.hint()),
            Self::Null(name) => write!(f, "{name} must not be NULL."),
            Self::Invalid { name, value, expected } => {
                write!(f, "{name} {value} is not {expected}.")
            }
            Self::UnknownCharset => f.write_str(
                "name is not UTF-8 text, and this server does not say what it is. Pass \
                 CONVERT(name USING utf8mb4), or add the argument 'bytes' to hash it as it is.",
            ),
            Self::MarkDamaged(how) => write!(
                f,
                "{FILE} in the data directory is damaged: {how}. Make sure that the clock is \
                 past the time of every ID issued, then remove the file."
            ),
            Self::MarkVersion(version) => write!(
                f,
                "{FILE} in the data directory has format {version}, which this release cannot \
                 read. Install the release that wrote it."
            ),
            Self::MarkIo(verb, error) => {
                write!(f, "could not {verb} {FILE} in the data directory: {error}.")
            }
            Self::MarkBusy(waited) => {
                write!(f, "waited {waited:?} for another write of {FILE}. Check the disk.")
            }
            Self::ResetNotAllowed(error) => write!(
                f,
                "could not remove {RESET_FILE} from the data directory: {error}. \
                 Create that file to allow one reset."
            ),
            Self::Interrupted => f.write_str("interrupted while waiting."),
            Self::Panic => f.write_str("internal error. The server's error log has the details."),
        }
    }
}
