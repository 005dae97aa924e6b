//! What the server tells of the connection that a thread is serving.

use std::ffi::{CStr, c_char, c_int, c_long, c_uint, c_void};
use std::ptr;
use std::sync::LazyLock;

use super::symbols::find;

/// The server's record of a connection.
type Thd = *const c_void;
type Ask<T> = unsafe extern "C" fn(Thd) -> T;
/// `set_thd_proc_info(thd, stage, function, file, line)`, which returns the stage that it replaces.
type SetStage =
    unsafe extern "C" fn(Thd, *const c_char, *const c_char, *const c_char, c_uint) -> *const c_char;
type LocalTime = unsafe extern "C" fn(Thd, *mut MysqlTime, c_long);

/// `MYSQL_TIME`.
#[derive(Default)]
#[repr(C)]
struct MysqlTime {
    date: [c_uint; 3],
    hour: c_uint,
    minute: c_uint,
    second: c_uint,
    rest: [u64; 2],
}

/// `LEX_STRING`.
#[repr(C)]
struct LexString {
    text: *const u8,
    length: usize,
}

struct Functions {
    current: unsafe extern "C" fn() -> Thd,
    killed: Ask<c_int>,
    binlog_format: Ask<c_int>,
    command: Ask<c_int>,
    /// MariaDB returns a `my_bool` and MySQL an `int`, so only the low byte is read.
    is_replica: Ask<u8>,
    options: unsafe extern "C" fn(Thd, i64) -> i64,
    isolation: Ask<c_int>,
    mariadb: Option<MariaDb>,
}

/// The functions that only MariaDB has.
struct MariaDb {
    local_time: LocalTime,
    query: Ask<*const LexString>,
    query_id: Ask<i64>,
    set_stage: SetStage,
}

// SAFETY: each field has the type that the server's headers give its function.
static FUNCTIONS: LazyLock<Option<Functions>> = LazyLock::new(|| unsafe {
    let mariadb = || {
        Some(MariaDb {
            local_time: find(&[c"thd_gmt_sec_to_TIME"])?,
            query: find(&[c"thd_query_string"])?,
            query_id: find(&[c"thd_query_id"])?,
            set_stage: find(&[c"set_thd_proc_info"])?,
        })
    };
    Some(Functions {
        current: find(&[c"_current_thd", c"_Z12_current_thdv", c"_Z19thd_get_current_thdv"])?,
        // The order matters: MariaDB has both, and its `thd_killed` overlooks a statement timeout.
        killed: find(&[c"thd_kill_level", c"thd_killed"])?,
        binlog_format: find(&[c"thd_binlog_format", c"_Z17thd_binlog_formatPK3THD"])?,
        command: find(&[c"thd_sql_command"])?,
        is_replica: find(&[c"thd_is_slave", c"_Z16thd_slave_threadPK3THD"])?,
        options: find(&[c"thd_test_options"])?,
        isolation: find(&[c"thd_tx_isolation"])?,
        mariadb: mariadb(),
    })
});

#[derive(Clone, Copy, PartialEq)]
pub enum BinlogFormat {
    Mixed,
    Statement,
    Row,
    /// Nothing is logged, or the call is in a trigger or a stored function, where the server does
    /// not tell.
    Unknown,
}

/// The kind of statement that is running.
#[derive(Clone, Copy, PartialEq)]
pub enum Command {
    CreateTable,
    AlterTable,
    /// `INSERT`, `REPLACE`, `UPDATE` or `LOAD DATA`.
    WriteRows,
    Other,
}

/// It cannot be sent to another thread, and is not kept beyond a call.
#[derive(Clone, Copy)]
pub struct Session {
    thd: Thd,
    functions: &'static Functions,
}

impl Session {
    /// `None` if the library is loaded by another program than a server.
    #[inline]
    pub fn current() -> Option<Self> {
        let functions = FUNCTIONS.as_ref()?;
        // SAFETY: this only reads a variable of the thread.
        let thd = unsafe { (functions.current)() };
        (!thd.is_null()).then_some(Self { thd, functions })
    }

    #[inline]
    fn ask<T>(self, function: Ask<T>) -> T {
        // SAFETY: the function only reads the record, which is this thread's own.
        unsafe { function(self.thd) }
    }

    /// Whether KILL, a statement timeout or a shutdown has ended the running statement.
    pub fn is_killed(self) -> bool {
        self.ask(self.functions.killed) != 0
    }

    /// Whether this thread applies a source's binary log.
    #[inline]
    pub fn is_replica(self) -> bool {
        self.ask(self.functions.is_replica) != 0
    }

    /// Whether a read of `information_schema` would fix what later statements see. MySQL keeps its
    /// catalog in InnoDB, and reads it in the user's transaction.
    pub fn catalog_starts_snapshot(self) -> bool {
        /// `OPTION_NOT_AUTOCOMMIT | OPTION_BEGIN`.
        const IN_TRANSACTION: i64 = 1 << 19 | 1 << 20;
        const ISO_REPEATABLE_READ: c_int = 2;
        self.functions.mariadb.is_none()
            && self.ask(self.functions.isolation) >= ISO_REPEATABLE_READ
            // SAFETY: the function only reads the record, which is this thread's own.
            && unsafe { (self.functions.options)(self.thd, IN_TRANSACTION) } != 0
    }

    #[inline]
    pub fn binlog_format(self) -> BinlogFormat {
        match self.ask(self.functions.binlog_format) {
            0 => BinlogFormat::Mixed,
            1 => BinlogFormat::Statement,
            2 => BinlogFormat::Row,
            _ => BinlogFormat::Unknown,
        }
    }

    /// The numbers are those of `enum_sql_command`.
    #[inline]
    pub fn command(self) -> Command {
        let update_of_several_tables = if self.functions.mariadb.is_some() { 72 } else { 75 };
        match self.ask(self.functions.command) {
            1 => Command::CreateTable,
            3 => Command::AlterTable,
            4..=6 | 30 | 40 | 41 => Command::WriteRows,
            other if other == update_of_several_tables => Command::WriteRows,
            _ => Command::Other,
        }
    }

    /// The state that `SHOW PROCESSLIST` shows. Only MariaDB tells.
    pub fn stage(self) -> Option<String> {
        let set_stage = self.functions.mariadb.as_ref()?.set_stage;
        // SAFETY: the only way to read the stage is to replace it, so it is put back at once. It
        // is null or a C string.
        unsafe {
            let stage = set_stage(self.thd, ptr::null(), ptr::null(), ptr::null(), 0);
            set_stage(self.thd, stage, ptr::null(), ptr::null(), 0);
            (!stage.is_null()).then(|| CStr::from_ptr(stage).to_string_lossy().into_owned())
        }
    }

    /// A number that is new for each statement. Only MariaDB tells.
    #[inline]
    pub fn query_id(self) -> Option<i64> {
        Some(self.ask(self.functions.mariadb.as_ref()?.query_id))
    }

    /// The text of the running statement. Only MariaDB tells.
    pub fn query(&self) -> Option<&[u8]> {
        let query = self.ask(self.functions.mariadb.as_ref()?.query);
        // SAFETY: the text is the statement's, and lasts as long as that runs.
        unsafe {
            let &LexString { text, length } = query.as_ref()?;
            (!text.is_null()).then(|| std::slice::from_raw_parts(text, length))
        }
    }

    /// The time of day in the session's zone, in seconds, at a Unix time. Only MariaDB tells.
    pub fn time_of_day(self, seconds: i64) -> Option<i64> {
        let mut time = MysqlTime::default();
        // SAFETY: the function fills `time`.
        unsafe { (self.functions.mariadb.as_ref()?.local_time)(self.thd, &mut time, seconds) };
        Some(i64::from((time.hour * 60 + time.minute) * 60 + time.second))
    }
}
