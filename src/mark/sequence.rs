//! Finding and opening the sequence `idgen_private.mark`.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::thread::panicking;

use idgen_core::snowflake::Mark;
use pgrx::pg_sys::{self, InvalidOid, LOCKMODE, Oid};

use super::page::Page;
use crate::error::{Failure, Result};
use crate::postgres::Local;
use crate::postgres::catalog::{Lookup, Row};
use crate::postgres::internals::pg_sequence;

/// The sequence, until it is dropped or altered.
static REMEMBERED: Local<Cell<Oid>> = Local::new(Cell::new(InvalidOid));
static CHANGES: Local<Cell<u64>> = Local::new(Cell::new(0));

/// A number that rises whenever the sequence may have been altered or replaced.
pub fn changes() -> u64 {
    CHANGES.get()
}

pub fn is_remembered() -> bool {
    REMEMBERED.get() != InvalidOid
}

/// Takes the server's notice that `relation` has changed, where the invalid OID means any
/// relation. Tells whether that concerns the sequence.
pub fn forget_if_changed(relation: Oid) -> bool {
    let changed = relation == InvalidOid || relation == REMEMBERED.get();
    if changed {
        REMEMBERED.set(InvalidOid);
        CHANGES.set(CHANGES.get() + 1);
    }
    changed
}

/// The open sequence. Dropping it releases its lock.
pub struct Sequence {
    relation: pg_sys::Relation,
    lock: LOCKMODE,
}

impl Drop for Sequence {
    fn drop(&mut self) {
        if !panicking() {
            // SAFETY: the relation is open under this lock. After an ERROR, the abort closes it.
            unsafe { pg_sys::relation_close(self.relation, self.lock) }
        }
    }
}

impl Sequence {
    pub fn open(lock: u32) -> Result<Self> {
        let lock = lock as LOCKMODE;
        loop {
            if !is_remembered() {
                let found = Lookup::extension(c"pg_idgen").first(sequence_of_extension);
                REMEMBERED.set(found.ok_or(Failure::MarkMissing)?);
            }
            // SAFETY: called within a transaction.
            let relation = unsafe { pg_sys::try_relation_open(REMEMBERED.get(), lock) };
            if relation.is_null() {
                // It was dropped while we waited for the lock, and may have been created anew.
                REMEMBERED.set(InvalidOid);
                pgrx::check_for_interrupts!();
                continue;
            }
            let sequence = Self { relation, lock };
            if !is_logged_sequence(
                sequence.class().relkind as u8,
                sequence.class().relpersistence as u8,
            ) {
                return Err(Failure::MarkNotDurable.into());
            }
            return Ok(sequence);
        }
    }

    pub fn class(&self) -> &pg_sys::FormData_pg_class {
        // SAFETY: the relation is open.
        unsafe { &*(*self.relation).rd_rel }
    }

    pub fn page(&self) -> Page<'_> {
        // SAFETY: this is a logged sequence, which stays open while it is borrowed.
        unsafe { Page::of(&*self.relation, None) }
    }

    /// The pages that a rollback could make the mark's again.
    ///
    /// `ALTER SEQUENCE` moves the sequence to a new file, and dropping and creating the extension
    /// makes a new sequence. The old files stay until the transaction commits.
    pub fn replaced_pages(&self) -> impl Iterator<Item = Page<'_>> {
        let mut sequences = Lookup::extension(c"pg_idgen").replaced(sequence_of_extension);
        sequences.push(self.class().oid);
        let files = sequences.into_iter().flat_map(|sequence| {
            Lookup::by_oid(pg_sys::RelationRelationId, pg_sys::ClassOidIndexId, sequence)
                .replaced(file_of_logged_sequence)
        });
        // SAFETY: each is the file of a logged sequence, and only this transaction can remove it.
        let page = |file| unsafe { Page::of(&*self.relation, Some(file)) };
        files.filter(|file| *file != self.class().relfilenode).map(page)
    }

    /// Refuses what `setval` would. A value beyond a changed `MINVALUE` or `MAXVALUE` would fail
    /// the next `pg_upgrade`.
    pub fn check_bounds(&self, Mark(value): Mark) -> Result<()> {
        let bounds = Lookup::by_oid(pg_sequence::TABLE, pg_sequence::BY_SEQUENCE, self.class().oid)
            // SAFETY: both columns are bigints.
            .first(|row| unsafe {
                row.get::<i64>(pg_sequence::SEQMIN).zip(row.get(pg_sequence::SEQMAX))
            });
        match bounds.ok_or(Failure::MarkMissing)? {
            (min, max) if (min..=max).contains(&value) => Ok(()),
            (min, max) => Err(Failure::MarkOutOfBounds { value, min, max }.into()),
        }
    }
}

fn is_logged_sequence(kind: u8, persistence: u8) -> bool {
    kind == pg_sys::RELKIND_SEQUENCE && persistence == pg_sys::RELPERSISTENCE_PERMANENT
}

/// The mark is the extension's first configuration table, so no name is looked up.
fn sequence_of_extension(extension: &Row) -> Option<Oid> {
    // SAFETY: the row is pg_extension's, where this column is an oid[].
    unsafe { extension.get::<Vec<Oid>>(pg_sys::Anum_pg_extension_extconfig) }?.first().copied()
}

fn file_of_logged_sequence(class: &Row) -> Option<Oid> {
    // SAFETY: the row is pg_class's, where these columns are two "char"s and an oid.
    unsafe {
        let kind = class.get::<i8>(pg_sys::Anum_pg_class_relkind)?;
        let persistence = class.get::<i8>(pg_sys::Anum_pg_class_relpersistence)?;
        class
            .get(pg_sys::Anum_pg_class_relfilenode)
            .filter(|_| is_logged_sequence(kind as u8, persistence as u8))
    }
}
