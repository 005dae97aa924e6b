//! The one place where failures get their SQLSTATE, message and hint.

use idgen_core::{Error, Excerpt, Field, Layout, Node};
use pgrx::pg_sys::panic::ErrorReport;
use pgrx::{PgLogLevel, PgSqlErrorCode as Code};

use crate::postgres::report::notify;

pub type Result<T> = std::result::Result<T, Box<Failure>>;

pub enum Failure {
    Core(Error),
    NullArgument(&'static str),
    /// A query for `query_as_owner` of more than this many bytes.
    QueryTooLong(usize),
    UnsetNode(Field),
    /// A node setting that the layout cannot hold.
    NodeSetting(Error),
    NoHostNumber(&'static str),
    HostNumberTooLarge {
        host: &'static str,
        max: i64,
    },
    CitusGroupTooLarge {
        group: i64,
        max: i64,
    },
    ConstantPairOnCitus,
    SharedSettingOnCitus(&'static std::ffi::CStr),
    NumberOfCitusGroup(i64),
    PairOfCitusGroup(i64),
    /// The shard's id.
    CitusReplicasWouldDiffer(i64),
    CitusNodeWithoutMetadata,
    InheritedNode {
        node: Node,
        problem: String,
        hint: String,
    },
    NodeHistoryAltered,
    /// A file of the data directory.
    DataFile(&'static str, std::io::Error),
    StandbyWaitCancelled,
    /// The function that was refused.
    NotOwner(&'static str),
    NothingGenerated,
    LayoutLeftOut {
        column: Excerpt,
        layout: Layout,
    },
    /// `table` is a string literal.
    KeyWithoutTime {
        table: String,
        key: String,
    },
    NoMaskKey,
    /// The role, quoted for SQL.
    MaskingNotGranted(String),
    /// What is wrong with the table of keys, and the remedy.
    MaskKeyTable(&'static str, &'static str),
    NoMacAddress,
    NotSuperuser,
    OnlyForCopy,
    MarkMissing,
    MarkNotDurable,
    MarkOutOfBounds {
        value: i64,
        min: i64,
        max: i64,
    },
    SegmentVersion {
        name: &'static str,
        found: u32,
        needed: u32,
    },
    SegmentGone(&'static str),
    NoSharedMemory,
}

impl From<Error> for Box<Failure> {
    #[cold]
    fn from(error: Error) -> Self {
        Box::new(Failure::Core(error))
    }
}

impl Failure {
    /// Ends the statement with this error.
    #[cold]
    pub fn raise(self) -> ! {
        let (code, message, hint) = self.describe();
        ErrorReport::new(code, message, "pg_idgen").set_hint(hint).report(PgLogLevel::ERROR);
        unreachable!("an ERROR does not return")
    }

    /// Reports it, and lets the statement go on.
    pub fn warn(self) {
        let (code, message, hint) = self.describe();
        notify(PgLogLevel::WARNING, ErrorReport::new(code, message, "pg_idgen").set_hint(hint));
    }

    fn describe(self) -> (Code, String, String) {
        const NOT_READY: Code = Code::ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE;
        match self {
            Self::Core(error @ Error::ClockBehind { .. }) => (
                code_of(&error),
                error.to_string(),
                error.hint()
                    + " Correct the clock or raise pg_idgen.max_clock_skew. If the clock is right \
                       and was once ahead, a superuser can call snowflake_reset().",
            ),
            Self::Core(error @ Error::NeedlessReset { .. }) => (
                code_of(&error),
                error.to_string(),
                error.hint() + " To reset all the same, run SELECT snowflake_reset(force => true).",
            ),
            Self::Core(error) => (code_of(&error), error.to_string(), error.hint()),
            Self::QueryTooLong(max) => (
                Code::ERRCODE_PROGRAM_LIMIT_EXCEEDED,
                format!("the query is longer than {max} bytes"),
                "This function serves only snowflake_check().".into(),
            ),
            Self::NullArgument(name) => (
                Code::ERRCODE_NULL_VALUE_NOT_ALLOWED,
                format!("{name} must not be null"),
                "Give a value, or call snowflake_next() to take the node from the settings.".into(),
            ),
            Self::UnsetNode(field) => (
                NOT_READY,
                format!("pg_idgen.{field} is not set"),
                "Give each writable server its own pg_idgen.dc and pg_idgen.worker, \
                 or call snowflake_next(dc, worker)."
                    .into(),
            ),
            Self::NodeSetting(error) => (
                code_of(&error),
                format!("pg_idgen.{error}"),
                error.hint() + " Change the setting, or pass the node as arguments.",
            ),
            Self::NoHostNumber(host) => (
                NOT_READY,
                format!("the first label of host name {} ends in no number", Excerpt::from(host)),
                "pg_idgen.worker_from needs a name such as db-3. Otherwise set pg_idgen.worker."
                    .into(),
            ),
            Self::HostNumberTooLarge { host, max } => (
                Code::ERRCODE_INVALID_PARAMETER_VALUE,
                format!("the worker number of host name {} is out of range", Excerpt::from(host)),
                format!("This layout allows 0 to {max}. Set pg_idgen.worker, or use a wider one."),
            ),
            Self::CitusGroupTooLarge { group, max } => (
                Code::ERRCODE_INVALID_PARAMETER_VALUE,
                format!("Citus group id {group} is out of range as a node number"),
                format!(
                    "This layout allows 0 to {max}. Use a wider one, or give this node a \
                     pg_idgen.dc and pg_idgen.worker that no other has."
                ),
            ),
            Self::ConstantPairOnCitus => (
                NOT_READY,
                "every Citus node would generate under this constant dc and worker".into(),
                "Use snowflake_next() without them, which gives each node its own number.".into(),
            ),
            Self::SharedSettingOnCitus(setting) => (
                NOT_READY,
                format!(
                    "{} is set for a database, role or connection, so other Citus nodes may \
                     have the same value",
                    setting.to_string_lossy()
                ),
                "Reset pg_idgen.dc and pg_idgen.worker, which gives each node its own number, or \
                 set them in each node's postgresql.conf."
                    .into(),
            ),
            Self::NumberOfCitusGroup(group) => (
                NOT_READY,
                format!("the node set for this role or connection is that of Citus group {group}"),
                "Reset pg_idgen.dc, worker and worker_from, which gives each node its own number."
                    .into(),
            ),
            Self::PairOfCitusGroup(group) => (
                NOT_READY,
                format!(
                    "this constant dc and worker are those of Citus group {group}, which generates \
                     for a table that this transaction writes"
                ),
                "Use snowflake_next() without them, which gives each node its own number.".into(),
            ),
            Self::CitusReplicasWouldDiffer(shard) => (
                NOT_READY,
                format!("the copies of Citus shard {shard} would each get different IDs"),
                "Add the column without a default, then SET DEFAULT, and UPDATE its rows from a \
                 reference table of new IDs."
                    .into(),
            ),
            Self::CitusNodeWithoutMetadata => (
                NOT_READY,
                "this Citus node has no metadata, and so no node number".into(),
                "For a worker, run SELECT start_metadata_sync_to_all_nodes() on the coordinator. \
                 On a server that stands alone, run SELECT citus_set_coordinator_host('localhost')."
                    .into(),
            ),
            Self::InheritedNode { node: Node { dc, worker }, problem, hint } => (
                NOT_READY,
                format!("node ({dc}, {worker}) is inherited from another server: {problem}"),
                hint,
            ),
            Self::NodeHistoryAltered => (
                NOT_READY,
                "idgen_private.node_history or its index has been altered".into(),
                "It must use the access method heap, and its index must be node_history_node."
                    .into(),
            ),
            Self::DataFile(name, error) => (
                Code::ERRCODE_IO_ERROR,
                format!("pg_idgen could not use \"{name}\" of the data directory: {error}"),
                "Check the disk, and that the server's user owns the file.".into(),
            ),
            Self::StandbyWaitCancelled => (
                Code::ERRCODE_QUERY_CANCELED,
                "the wait for the durable mark to reach a synchronous standby was cancelled".into(),
                "No ID was generated. Check the standbys in pg_stat_replication.".into(),
            ),
            Self::NotOwner(function) => (
                Code::ERRCODE_INSUFFICIENT_PRIVILEGE,
                format!("only a superuser or the database's owner may call {function}"),
                "It affects every user of the database.".into(),
            ),
            Self::NothingGenerated => (
                NOT_READY,
                "this connection has not generated a Snowflake ID yet".into(),
                "Call snowflake_next first, or use INSERT ... RETURNING.".into(),
            ),
            Self::LayoutLeftOut { column, layout } => (
                Code::ERRCODE_INVALID_PARAMETER_VALUE,
                format!("the query leaves out the layout of column {column}, and would misread it"),
                format!(
                    "Pass '{}' as the last argument of snowflake_time, snowflake_decode, \
                     snowflake_floor, snowflake_ceil or snowflake_encode. To delete old rows, use \
                     id_expire.",
                    layout.preset_name().map_or_else(|| layout.to_string(), str::to_owned)
                ),
            ),
            Self::KeyWithoutTime { table, key } => (
                Code::ERRCODE_INVALID_PARAMETER_VALUE,
                format!(
                    "key {key} of table {table} holds no time, and its row may be new: \
                     delete by time with id_expire, which spares it"
                ),
                format!(
                    "To delete such rows on purpose, use a statement that does not read the key's \
                     time. To count the others, put your own period into: \
                     SELECT id_expire({table}, keep => '90 days', dry_run => true)."
                ),
            ),
            Self::NoMaskKey => (
                NOT_READY,
                "this database has no stored key for masking".into(),
                "If public IDs have been issued, only their own keys can read them: restore \
                 schema idgen_keys from a backup or from the original server. If none ever was, \
                 call id_mask_new_key() as the database's owner."
                    .into(),
            ),
            Self::MaskingNotGranted(role) => (
                Code::ERRCODE_INSUFFICIENT_PRIVILEGE,
                format!("the database's owner has not granted the masking keys to role {role}"),
                format!("Run GRANT USAGE ON SCHEMA idgen_keys TO {role}."),
            ),
            Self::MaskKeyTable(problem, remedy) => {
                (NOT_READY, format!("table idgen_keys.mask {problem}"), remedy.into())
            }
            Self::NoMacAddress => (
                NOT_READY,
                "pg_idgen.uuid_node is \"mac\", but this host has no MAC address".into(),
                "Set it to random or to an address.".into(),
            ),
            Self::NotSuperuser => (
                Code::ERRCODE_INSUFFICIENT_PRIVILEGE,
                "only a superuser may call snowflake_reset()".into(),
                "It affects every database of the server.".into(),
            ),
            Self::OnlyForCopy => (
                Code::ERRCODE_FEATURE_NOT_SUPPORTED,
                "only COPY may call idgen_private.draw_for_copy()".into(),
                "Call the generator itself.".into(),
            ),
            Self::MarkMissing => (
                Code::ERRCODE_UNDEFINED_OBJECT,
                "the durable mark of pg_idgen does not exist in this database".into(),
                "The extension was dropped. Run CREATE EXTENSION pg_idgen.".into(),
            ),
            Self::MarkNotDurable => (
                NOT_READY,
                "the durable mark of pg_idgen is not a logged sequence".into(),
                "Run ALTER SEQUENCE idgen_private.mark SET LOGGED.".into(),
            ),
            Self::MarkOutOfBounds { value, min, max } => (
                Code::ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE,
                format!(
                    "the durable mark {value} is outside its sequence's bounds, {min} to {max}"
                ),
                "Run ALTER SEQUENCE idgen_private.mark MINVALUE 0 NO MAXVALUE.".into(),
            ),
            Self::SegmentVersion { name, found, needed } => (
                NOT_READY,
                format!(
                    "the shared state of {name} has version {found}, but this library needs {needed}"
                ),
                "Another release was in use since the server started. Restart the server.".into(),
            ),
            Self::NoSharedMemory => (
                Code::ERRCODE_OUT_OF_MEMORY,
                "pg_idgen found no shared memory left, as after a transaction with too many locks"
                    .into(),
                "Add pg_idgen to shared_preload_libraries, which prevents this, and restart the \
                 server."
                    .into(),
            ),
            Self::SegmentGone(name) => (
                NOT_READY,
                format!("the shared state of {name} cannot be attached"),
                "Restart the server.".into(),
            ),
        }
    }
}

fn code_of(error: &Error) -> Code {
    match error {
        Error::Field { .. }
        | Error::Id { .. }
        | Error::Namespace(_)
        | Error::ByteOrder(_)
        | Error::UuidLength(_)
        | Error::Domain(_)
        | Error::KeyLength(_)
        | Error::LocalId(_)
        | Error::Version { .. } => Code::ERRCODE_INVALID_PARAMETER_VALUE,
        Error::Time { .. } | Error::TimeOfId(_) => Code::ERRCODE_DATETIME_FIELD_OVERFLOW,
        Error::ClockBehind { .. } | Error::NeedlessReset { .. } => {
            Code::ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE
        }
        Error::LayoutText { .. } => Code::ERRCODE_INVALID_TEXT_REPRESENTATION,
        Error::Malformed { .. } | Error::OtherPrefix { .. } | Error::OtherKind { .. } => {
            Code::ERRCODE_INVALID_TEXT_REPRESENTATION
        }
        Error::Prefix(_)
        | Error::PlainNumber { .. }
        | Error::TwoReadings { .. }
        | Error::Kind(_)
        | Error::NanoidSize(_)
        | Error::Alphabet { .. } => Code::ERRCODE_INVALID_PARAMETER_VALUE,
        Error::LayoutBytes(_) => Code::ERRCODE_INVALID_BINARY_REPRESENTATION,
    }
}
