//! What a server says of a node number that it has inherited, and the statements that settle it.

use std::collections::BTreeSet;

use idgen_core::ownership::{Cause, Event, Place, Policy, Server, Standing};
use idgen_core::{Field, Layout, Node};
use pgrx::pg_sys::panic::ErrorReport;
use pgrx::pg_sys::{InvalidOid, Oid};
use pgrx::{PgLogLevel, PgSqlErrorCode};

use crate::error::Failure;
use crate::postgres::origin::{self, Origin};
use crate::postgres::report::notify;
use crate::postgres::settings::{self, UNSET};
use crate::postgres::{self, names};

/// How the calls get the node number.
#[derive(Clone, Copy)]
pub struct Caller {
    pub names_pair: bool,
    pub uses_settings: bool,
    /// A role that has the number by `ALTER ROLE`, or the invalid OID.
    pub role: Oid,
}

impl Caller {
    pub fn of_call(from_settings: bool) -> Self {
        Self { names_pair: !from_settings, uses_settings: from_settings, role: InvalidOid }
    }
}

pub struct Inheritance<'s> {
    pub node: Node,
    pub server: &'s Server,
    pub standing: Standing,
    pub policy: Policy,
}

impl Inheritance<'_> {
    pub fn problem(&self) -> String {
        match &self.standing {
            _ if self.awaits_former_primary() => {
                "this server was promoted, but its former primary still takes writes".into()
            }
            Standing::Inherited(Cause::Promoted) => "this server is a promoted standby".into(),
            Standing::Inherited(Cause::Moved(from)) | Standing::Shared(Cause::Moved(from)) => {
                let changes = from.as_ref().zip(self.server.place.as_ref()).map(changes);
                let unknown = || "its host name, port, path or files have changed".into();
                format!("this server has moved, or is a clone: {}", changes.unwrap_or_else(unknown))
            }
            Standing::Shared(Cause::Promoted) => {
                "this server took it over, and its former primary takes writes again".into()
            }
            Standing::Shared(_) => "this server is a clone or a promoted standby".into(),
            _ => "this server is a clone, or was restored from a backup".into(),
        }
    }

    fn awaits_former_primary(&self) -> bool {
        self.standing == Standing::Inherited(Cause::Promoted) && self.policy == Policy::Auto
    }

    /// Both ways on. `used` holds the node numbers of this database's history.
    pub fn hint(&self, layout: &Layout, used: &BTreeSet<Node>, caller: Caller) -> String {
        let schema = names::extension_schema();
        let claim = format!("run SELECT {schema}.snowflake_claim() in this database.");
        let keep = if self.awaits_former_primary() {
            format!(
                "To fail over, stop the former primary for good, and this server goes on by \
                 itself. If it must run on and will generate no more, {claim}"
            )
        } else if self.standing == Standing::Shared(Cause::Promoted) {
            format!("Otherwise stop the former primary. If it will generate no more, {claim}")
        } else {
            format!("If the original is gone for good, {claim}")
        };
        let Some(free) = self.free_node(layout, used, caller) else { return keep };

        let (Node { dc, worker }, Node { dc: new_dc, worker: new_worker }) = (self.node, free);
        let mut statements = Vec::new();
        if caller.uses_settings {
            statements.extend(setting_statements(layout, self.node, free, caller.role));
        }
        if caller.names_pair {
            statements.push(format!(
                "SELECT {schema}.snowflake_convert(tbl, col, {new_dc}, {new_worker}) \
                 FROM idgen_private.snowflake_keys() WHERE (dc, worker) = ({dc}, {worker})"
            ));
        }
        let mut others = String::new();
        if statements.iter().any(|it| it.starts_with("ALTER SYSTEM")) {
            others += " Send each statement by itself.";
        }
        let is_read_at_login = |it: &String| it.starts_with("ALTER") && !it.contains("SYSTEM SET");
        if statements.iter().any(is_read_at_login) {
            others += " Then let the application reconnect.";
        }
        if caller.names_pair {
            others += " Change by hand any default, trigger or function that still names the pair.";
        }
        format!(
            "If both servers take writes, give this one a number of its own. This database has not \
             used ({new_dc}, {new_worker}). If no other server has that number, run {}.{others} \
             {keep}",
            statements.join("; ")
        )
    }

    /// A number that this database has never used. Each clone starts its search elsewhere, so that
    /// those of one original are seldom offered the same.
    fn free_node(&self, layout: &Layout, used: &BTreeSet<Node>, caller: Caller) -> Option<Node> {
        let (dcs, workers) = (layout.max(Field::Dc) + 1, layout.max(Field::Worker) + 1);
        // A node from the settings keeps its dc. So does a pair whose dc is 0, since layouts without
        // a dc may use it too. The first 16 workers then come first, as they also fit `js53`.
        let keeps_dc = workers > 1 && (caller.uses_settings || self.node.dc == 0);
        let count = if keeps_dc { workers } else { dcs * workers };
        let preferred = if keeps_dc { count.min(16) } else { count };
        let node = |number| Node {
            dc: if keeps_dc { self.node.dc } else { number / workers },
            worker: number % workers,
        };
        let start = (self.server.fingerprint % preferred as u64) as i64;
        let numbers = (start..preferred).chain(0..start).chain(preferred..count);
        numbers.map(node).find(|node| *node != self.node && !used.contains(node))
    }

    pub fn refusal(&self, hint: String) -> Failure {
        let mut problem = self.problem();
        if self.policy == Policy::Refuse {
            problem += ", and pg_idgen.on_copy is \"refuse\"";
        }
        Failure::InheritedNode { node: self.node, problem, hint }
    }

    pub fn warn(&self, hint: String) {
        let Node { dc, worker } = self.node;
        let message =
            format!("pg_idgen: this server generates under an inherited node ({dc}, {worker})");
        let warning = ErrorReport::new(PgSqlErrorCode::ERRCODE_WARNING, message, "pg_idgen")
            .set_detail("If its original still generates IDs, the two will repeat each other's.")
            .set_hint(hint);
        notify(PgLogLevel::WARNING, warning);
    }

    /// Tells the log that the server goes on.
    pub fn log(&self, event: Event) {
        let Node { dc, worker } = self.node;
        let message = match event {
            Event::Owned => {
                format!("pg_idgen: this server took over node ({dc}, {worker}) after a failover")
            }
            _ => format!("pg_idgen: node ({dc}, {worker}) goes on, though {}", self.problem()),
        };
        let code = PgSqlErrorCode::ERRCODE_SUCCESSFUL_COMPLETION;
        notify(PgLogLevel::LOG_SERVER_ONLY, ErrorReport::new(code, message, "pg_idgen"));
    }
}

fn changes((old, new): (&Place, &Place)) -> String {
    let change = |what, old: &str, new: &str| {
        (old != new).then(|| format!("its {what} has changed from \"{old}\" to \"{new}\""))
    };
    // PostgreSQL shows data_directory to these roles alone.
    let directory = change("data directory", &old.directory, &new.directory).map(|paths| {
        if postgres::may_read_all_settings() { paths } else { "its path has changed".into() }
    });
    let port = change("port", &old.port.to_string(), &new.port.to_string());
    let changes = [change("host name", &old.host, &new.host), port, directory];
    changes.into_iter().flatten().collect::<Vec<_>>().join(", and ")
}

/// The statements that turn the settings' node from `old` into `new`, each where it is now set.
fn setting_statements(layout: &Layout, old: Node, new: Node, role: Oid) -> Vec<String> {
    let [dc, worker] = settings::node();
    let mut statements = Vec::new();
    for (field, setting, value, old, new) in [
        (Field::Dc, c"pg_idgen.dc", dc, old.dc, new.dc),
        (Field::Worker, c"pg_idgen.worker", worker, old.worker, new.worker),
    ] {
        if old == new && (value != UNSET || layout.bits(field) == 0) {
            continue;
        }
        let role = Some(role).filter(|role| *role != InvalidOid).or(origin::role_of(setting));
        let database = names::database();
        let command = match (role, Origin::of(setting)) {
            (Some(role), _) => {
                format!("ALTER ROLE {} IN DATABASE {database} SET", names::role(role))
            }
            (_, Origin::Server) => "ALTER SYSTEM SET".into(),
            (_, Origin::Database) => format!("ALTER DATABASE {database} SET"),
            (_, Origin::Connection) => "SET".into(),
        };
        statements.push(format!("{command} pg_idgen.{field} = {new}"));
    }
    if statements.iter().any(|statement| statement.starts_with("ALTER SYSTEM")) {
        statements.push("SELECT pg_reload_conf()".into());
    }
    statements
}

/// This only warns, because the former primary may have been given another number. This server
/// cannot see whether it has.
pub fn warn_of_former_primary() {
    let message = "the former primary still takes writes";
    let warning = ErrorReport::new(PgSqlErrorCode::ERRCODE_WARNING, message, "pg_idgen")
        .set_detail("After this claim, snowflake_check() no longer reports that.")
        .set_hint("Stop it, or give it another node number. Otherwise IDs can repeat.");
    notify(PgLogLevel::WARNING, warning);
}
