//! Where a database keeps the histories of its node numbers.
//!
//! That is `idgen_private.node_history`. Until `ALTER EXTENSION UPDATE` has made it, 0.2.0's list
//! of owners still decides, and takes nothing new but a claim.

use std::collections::{BTreeMap, BTreeSet};

use idgen_core::Node;
use idgen_core::ownership::{Event, History, Record, Server, owner_list};
use idgen_core::snowflake::RESERVATION_MS;

use super::identity;
use super::node_history::NodeHistory;
use crate::error::Result;
use crate::mark::{self, LockedMark};

pub enum Store {
    Table(NodeHistory),
    OwnerList(BTreeMap<Node, History>),
}

impl Store {
    pub fn open(server: &Server) -> Result<Self> {
        Ok(match NodeHistory::open()? {
            Some(table) => Self::Table(table),
            None => Self::OwnerList(read_owner_list(server)?.into_iter().collect()),
        })
    }

    pub fn takes_records(&self) -> bool {
        matches!(self, Self::Table(_))
    }

    pub fn history(&self, node: Node) -> History {
        match self {
            Self::Table(table) => table.read(node),
            Self::OwnerList(histories) => histories.get(&node).cloned().unwrap_or_default(),
        }
    }

    pub fn nodes(&self) -> BTreeSet<Node> {
        match self {
            Self::Table(table) => table.nodes(),
            Self::OwnerList(histories) => histories.keys().copied().collect(),
        }
    }

    /// Adds a record after `history`, and returns once it is on disk.
    pub fn append(&self, locked: &LockedMark, node: Node, history: &History, record: &Record) {
        if let Self::Table(table) = self {
            table.append(locked, node, history.0.len(), record);
            locked.flush_own_wal();
        }
    }

    pub fn claim(&self, locked: &LockedMark, server: &Server) {
        let Self::Table(table) = self else {
            return locked.edit_owner_list(|bytes| owner_list::claim(bytes, server));
        };
        let claim = Record { event: Event::Claimed, server: server.clone() };
        for node in table.nodes() {
            let history = table.read(node);
            if history.lacks(claim.event, server) {
                table.append(locked, node, history.0.len(), &claim);
            }
        }
        locked.flush_own_wal();
    }
}

fn read_owner_list(server: &Server) -> Result<Vec<(Node, History)>> {
    let last_id = mark::peek()?.time().plus(-RESERVATION_MS);
    Ok(owner_list::read(&mark::peek_owner_list()?, server, last_id))
}

/// Copies 0.2.0's list of owners into the table, which is new.
pub fn import_owner_list() -> Result<()> {
    let Some(table) = NodeHistory::open()? else { return Ok(()) };
    let locked = LockedMark::acquire(false)?;
    for (node, history) in read_owner_list(&identity::current()?)? {
        for (number, record) in history.0.iter().enumerate() {
            table.append(&locked, node, number, record);
        }
    }
    // Other connections have been admitted without a record.
    locked.announce_change();
    Ok(())
}
