//! The one place where failures get their SQLSTATE, message and hint.

use idgen_core::{Error, Field};
use pgrx::pg_sys::panic::ErrorReport;
use pgrx::{PgLogLevel, PgSqlErrorCode as Code};

pub type Result<T> = std::result::Result<T, Box<Failure>>;

pub enum Failure {
    Core(Error),
    NullArgument(&'static str),
    UnsetNode(Field),
    /// A node setting that the layout cannot hold.
    NodeSetting(Error),
    NothingDrawn,
    NoMacAddress,
    NotSuperuser,
    MarkMissing,
    MarkNotDurable,
    StateVersion(u32),
    StateGone,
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
            Self::Core(error) => (code_of(&error), error.to_string(), error.hint()),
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
            Self::NothingDrawn => (
                NOT_READY,
                "this connection has not drawn a Snowflake ID yet".into(),
                "Call snowflake_next first, or use INSERT ... RETURNING.".into(),
            ),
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
            Self::StateVersion(found) => (
                NOT_READY,
                format!(
                    "the shared state of pg_idgen has version {found}, but this library needs {}",
                    idgen_core::State::VERSION
                ),
                "Another release was in use since the server started. Restart the server.".into(),
            ),
            Self::StateGone => (
                NOT_READY,
                "the shared state of pg_idgen cannot be attached".into(),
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
        | Error::Domain(_)
        | Error::LocalId(_)
        | Error::Version { .. } => Code::ERRCODE_INVALID_PARAMETER_VALUE,
        Error::Time { .. } | Error::TimeOfId(_) => Code::ERRCODE_DATETIME_FIELD_OVERFLOW,
        Error::ClockBehind { .. } => Code::ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
        Error::LayoutText { .. } => Code::ERRCODE_INVALID_TEXT_REPRESENTATION,
        Error::LayoutBytes(_) => Code::ERRCODE_INVALID_BINARY_REPRESENTATION,
    }
}
