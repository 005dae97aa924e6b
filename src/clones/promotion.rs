//! How this server became a primary, and whether its former primary still is one.
//!
//! A later timeline than the owner's means a promotion, unless one of these shows otherwise:
//!
//! - A recovery target in the timeline's history file, or a recovery that ended with no promotion,
//!   shows a restore.
//! - A `backup_label.old` from this very timeline shows a base backup of the promoted server.
//! - A `pg_idgen.promotion` that names another server's files shows a clone of the promoted server.
//!
//! A takeover is final, because inserts must go on. `snowflake_check()` asks again each time.
//!
//! Paths are relative to the data directory, in which a backend works.

use std::fs;
use std::time::{Duration, Instant};

use idgen_core::Clock;
use idgen_core::ownership::{Files, Lineage, Server};

use super::former_primary::{self, Reply};
use crate::mark::PrivateLock;
use crate::postgres::internals::{BACKUP_LABEL_TIMELINE, NO_RECOVERY_TARGET};
use crate::postgres::{Backend, wal};

/// How long a former primary may be silent. It leaves a first insert the rest of a second.
const PATIENCE: Duration = Duration::from_millis(900);
/// How long to watch a standby for new WAL.
const WATCH: Duration = Duration::from_millis(500);
/// The least time between two questions.
const PAUSE: Duration = Duration::from_millis(80);

/// How this server came to its timeline from the earlier one, `since`.
pub fn lineage(server: &Server, since: u32) -> Lineage {
    let had_target = forks(server).iter().any(|fork| fork.parent >= since && fork.had_target);
    let label = fs::read_to_string("backup_label.old").unwrap_or_default();
    let is_later_backup = label.contains(&format!("{BACKUP_LABEL_TIMELINE}{}\n", server.timeline));
    let is_later_clone = Note::read(server).is_some_and(|note| !note.files.are(server.files));
    if had_target || is_later_backup || is_later_clone {
        return Lineage::Restored;
    }
    if wal::recovered_without_promotion() {
        // A restart would lose this evidence, so the note says that nobody was promoted.
        Note::default().write(server);
        return Lineage::Restored;
    }
    Lineage::Promoted
}

/// Whether the former primary takes writes. Once it does not, that holds for the whole server.
pub fn await_former_primary(server: &Server) -> bool {
    let before = Note::read(server).unwrap_or_default();
    // One connection asks for all that wait, or a crowd would use up its max_wal_senders.
    let _turn = PrivateLock::former_primary();
    let note = Note { files: server.files, ..Note::read(server).unwrap_or_default() };
    if note.silent >= PATIENCE {
        return false;
    }
    if note.answers > before.answers {
        return true;
    }

    let mut wait = Wait { server, note, began: Instant::now(), takes_writes: None };
    let deadline = wait.began + (PATIENCE - note.silent);
    let mut found = takes_writes(server, deadline);
    // One that has outlived the promotion may only be restarting.
    while !found && note.answers > 0 && pause_before(deadline) {
        found = takes_writes(server, deadline);
    }
    wait.takes_writes = Some(found);
    drop(wait);
    if found {
        let _ = Backend::Generating.sleep(PAUSE);
    }
    found
}

/// What [`await_former_primary`] would say, without settling anything or holding anybody up.
pub fn look_at_former_primary(server: &Server) -> bool {
    Note::read(server).is_none_or(|note| note.silent < PATIENCE) && former_primary_writes(server)
}

/// Whether the former primary takes writes now, whatever has been settled.
pub fn former_primary_writes(server: &Server) -> bool {
    takes_writes(server, Instant::now() + PATIENCE)
}

/// Pauses if there is time for another question after that.
fn pause_before(deadline: Instant) -> bool {
    Instant::now() + PAUSE < deadline && Backend::Generating.sleep(PAUSE).is_ok()
}

fn takes_writes(server: &Server, deadline: Instant) -> bool {
    let own_before = wal::position();
    let answer = match former_primary::ask(deadline) {
        Some(Reply::Answer(answer)) if answer.system == server.system => answer,
        // With no free sender of its own, this server may have reached itself.
        Some(Reply::Busy) => return wal::has_free_sender(),
        _ => return false,
    };
    let is_on_own_timeline = answer.timeline == server.timeline;
    if !answer.is_standby {
        // An address that follows the primary now leads to this very server.
        let is_self =
            is_on_own_timeline && (own_before..=wal::position()).contains(&answer.position);
        return !answer.is_read_only && !is_self;
    }

    // This server was a cascading standby. If its upstream still gets WAL that this server lacks,
    // a primary is writing it.
    let fork = forks(server).last().map_or(u64::MAX, |fork| fork.position);
    if is_on_own_timeline || answer.position <= fork {
        return false;
    }
    let deadline = deadline.min(Instant::now() + WATCH);
    while pause_before(deadline) {
        let Some(Reply::Answer(later)) = former_primary::ask(deadline) else { break };
        if later.timeline == answer.timeline && later.position > answer.position {
            return true;
        }
    }
    false
}

/// A wait for the former primary's answer, which notes how it ended. A cancelled wait counts as
/// silence too, or a short `statement_timeout` would fail every insert for as long as it hangs.
struct Wait<'s> {
    server: &'s Server,
    note: Note,
    began: Instant,
    takes_writes: Option<bool>,
}

impl Drop for Wait<'_> {
    fn drop(&mut self) {
        let silent = match self.takes_writes {
            Some(true) => Duration::ZERO,
            Some(false) => PATIENCE,
            None => self.note.silent + self.began.elapsed(),
        };
        let answers = self.note.answers + u64::from(self.takes_writes == Some(true));
        Note { silent, answers, ..self.note }.write(self.server);
    }
}

/// Whose promotion began this timeline, and what is known of its former primary. It is one line of
/// the timeline, the inode, the birth time or 0, milliseconds and a count. Without it the server
/// only has to ask again, so a failure to read or write it is no error.
#[derive(Clone, Copy, Default)]
struct Note {
    files: Files,
    /// How long the former primary has been silent.
    silent: Duration,
    /// How often it has been found to take writes.
    answers: u64,
}

impl Note {
    const FILE: &str = "pg_idgen.promotion";

    fn read(server: &Server) -> Option<Self> {
        let line = fs::read_to_string(Self::FILE).ok()?;
        let numbers: Option<Vec<u64>> = line.split_whitespace().map(|it| it.parse().ok()).collect();
        let [timeline, inode, born, silent, answers] = numbers?.try_into().ok()?;
        let files = Files { inode, born: (born > 0).then_some(born as i64) };
        let silent = Duration::from_millis(silent);
        (timeline == u64::from(server.timeline)).then_some(Self { files, silent, answers })
    }

    fn write(&self, server: &Server) {
        let (Files { inode, born }, silent) = (self.files, self.silent.as_millis());
        let (timeline, born, answers) = (server.timeline, born.unwrap_or(0), self.answers);
        let line = format!("{timeline} {inode} {born} {silent} {answers}\n");
        let _ = fs::write(Self::FILE, line);
    }
}

/// Where a timeline on the way to this server's left its parent.
struct Fork {
    parent: u32,
    position: u64,
    had_target: bool,
}

/// The lines of the timeline's history file, oldest first.
fn forks(server: &Server) -> Vec<Fork> {
    let fork = |line: &str| {
        let mut fields = line.splitn(3, '\t');
        let (parent, position) = (fields.next()?.parse().ok()?, wal::parse(fields.next()?)?);
        Some(Fork { parent, position, had_target: fields.next()? != NO_RECOVERY_TARGET })
    };
    let file = fs::read(wal::history_file(server.timeline)).unwrap_or_default();
    String::from_utf8_lossy(&file).lines().filter_map(fork).collect()
}
