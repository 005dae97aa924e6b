//! Keeping a clone from generating under its original's node number.
//!
//! The core's `ownership` module has the rules.
//!
//! | File | Job |
//! |---|---|
//! | `identity` | Gathers the facts that tell this server from its clones |
//! | `store`, `node_history` | Keep the history of each node number |
//! | `promotion`, `former_primary` | Find out how this server became a primary |
//! | `report` | Words the problem and its remedy |
//! | `functions` | Declares `snowflake_claim()`, and what `snowflake_check()` calls |

mod former_primary;
mod functions;
pub mod identity;
mod node_history;
mod promotion;
mod report;
mod store;

use std::cell::{LazyCell, RefCell};
use std::collections::BTreeSet;

use idgen_core::ownership::{Cause, Event, History, Policy, Record, Server, Standing};
use idgen_core::{Layout, Node};

use self::report::{Caller, Inheritance};
use self::store::Store;
use crate::error::Result;
use crate::mark::{self, LockedMark};
use crate::postgres::{Local, settings};

/// The nodes that this connection may generate under. Nothing on this server takes a node away from
/// it, so they are looked up again only after a change of the setting or of the extension.
struct Admitted {
    /// `pg_idgen.on_copy` and [`mark::changes`] when the nodes were admitted.
    under: Option<(Policy, u64)>,
    nodes: BTreeSet<Node>,
}

static ADMITTED: Local<RefCell<Admitted>> =
    Local::new(RefCell::new(Admitted { under: None, nodes: BTreeSet::new() }));
const MOST_ADMITTED: usize = 4096;

/// Records that this server generates under `node`, or refuses.
pub fn admit(layout: &Layout, node: Node, from_settings: bool) -> Result<()> {
    let under = Some((settings::on_copy(), mark::changes()));
    let mut admitted = ADMITTED.borrow_mut();
    if admitted.under != under || admitted.nodes.len() == MOST_ADMITTED {
        *admitted = Admitted { under, nodes: BTreeSet::new() };
    }
    if !admitted.nodes.contains(&node) {
        decide(layout, node, from_settings)?;
        admitted.nodes.insert(node);
    }
    Ok(())
}

#[cold]
fn decide(layout: &Layout, node: Node, from_settings: bool) -> Result<()> {
    let (server, policy) = (identity::current()?, settings::on_copy());
    let store = Store::open(&server)?;
    loop {
        let history = store.history(node);
        let standing = standing(&history, &server);
        let event = standing.outcome(policy, || promotion::await_former_primary(&server));
        let is_news = store.takes_records() && history.lacks(event, &server);
        if is_news {
            let locked = LockedMark::acquire(false)?;
            if store.history(node) != history {
                continue;
            }
            store.append(&locked, node, &history, &Record { event, server: server.clone() });
        }

        let is_first = is_news && matches!(standing, Standing::Inherited(_));
        let inheritance = Inheritance { node, server: &server, standing, policy };
        let hint = || inheritance.hint(layout, &store.nodes(), Caller::of_call(from_settings));
        match event {
            Event::Refused => return Err(inheritance.refusal(hint()).into()),
            Event::Shared if is_first && policy == Policy::Warn => inheritance.warn(hint()),
            _ if is_first => inheritance.log(event),
            _ => {}
        }
        return Ok(());
    }
}

fn standing(history: &History, server: &Server) -> Standing {
    history.standing(server, |since| promotion::lineage(server, since))
}

/// Makes this server the owner of each node number that the database has used.
fn claim() -> Result<()> {
    let server = identity::current()?;
    let store = Store::open(&server)?;
    let took_over =
        store.nodes().into_iter().any(|it| store.history(it).was_taken_over_by(&server));
    if took_over && promotion::former_primary_writes(&server) {
        report::warn_of_former_primary();
    }
    store.claim(&LockedMark::acquire(false)?, &server);
    Ok(())
}

/// A node number of another server, and what has come of this one's calls under it.
struct Inherited {
    node: Node,
    was_generated: bool,
    was_refused: bool,
}

/// The node numbers that this server has inherited and not claimed. One that it took over counts
/// while its former primary takes writes again.
fn inherited() -> Result<Vec<Inherited>> {
    let server = identity::current()?;
    let store = Store::open(&server)?;
    let histories: Vec<_> = store.nodes().into_iter().map(|it| (it, store.history(it))).collect();
    // Once a clone has a number of its own, only a claim would clear a refusal. That would also
    // let the stray caller generate under the original's number.
    let has_own = histories.iter().any(|(_, history)| history.ends_with(Event::Owned, &server));
    let is_back = LazyCell::new(|| promotion::former_primary_writes(&server));
    let inherited = |(node, history): &(Node, History)| {
        let standing = match history.was_taken_over_by(&server) && *is_back {
            true => Standing::Shared(Cause::Promoted),
            false => standing(history, &server),
        };
        (standing != Standing::Own).then(|| Inherited {
            node: *node,
            was_generated: matches!(standing, Standing::Shared(_)),
            was_refused: !has_own && history.ends_with(Event::Refused, &server),
        })
    };
    Ok(histories.iter().filter_map(inherited).collect())
}

/// What `snowflake_check()` says of a node number.
struct Finding {
    is_error: bool,
    problem: String,
    hint: String,
}

/// The finding on a node of [`inherited`], unless a call would take it over.
fn finding(layout: &Layout, node: Node, caller: Caller) -> Result<Option<Finding>> {
    let (server, policy) = (identity::current()?, settings::on_copy());
    let store = Store::open(&server)?;
    let history = store.history(node);
    let is_back = history.was_taken_over_by(&server);
    let standing =
        if is_back { Standing::Shared(Cause::Promoted) } else { standing(&history, &server) };
    let event = standing.outcome(policy, || promotion::look_at_former_primary(&server));
    let inheritance = Inheritance { node, server: &server, standing, policy };
    Ok((event != Event::Owned).then(|| Finding {
        is_error: is_back || event == Event::Refused,
        problem: inheritance.problem(),
        hint: inheritance.hint(layout, &store.nodes(), caller),
    }))
}
