//! Refuses `NOW()` and its kin as a time. They give the session's local time with no offset, which
//! would be read as UTC. Only an argument's text in the statement shows where its value came from.

use crate::error::{Failure, Result};
use crate::server::{self, Session};
use crate::sql_text::tokens;

/// These are keywords, with or without brackets.
const KEYWORDS: [&str; 5] =
    ["CURRENT_TIMESTAMP", "CURRENT_DATE", "CURRENT_TIME", "LOCALTIME", "LOCALTIMESTAMP"];
/// Without brackets, these are names of columns or variables.
const FUNCTIONS: [&str; 5] = ["NOW", "SYSDATE", "CURDATE", "CURTIME", "FROM_UNIXTIME"];

/// Fails if the expression `source` takes a local time, and the session may be outside UTC.
pub fn refuse(source: &[u8]) -> Result<()> {
    match local_function(source) {
        Some(function) if !is_utc() => Err(Failure::LocalTime(function).into()),
        _ => Ok(()),
    }
}

fn local_function(source: &[u8]) -> Option<&'static str> {
    // Whoever converts the time has thought of its zone.
    if tokens(source).any(|token| token.eq_ignore_ascii_case(b"CONVERT_TZ")) {
        return None;
    }
    let following = tokens(source).skip(1).chain([&b""[..]]);
    tokens(source).zip(following).find_map(|(token, next)| {
        let functions = if next == b"(" { &FUNCTIONS[..] } else { &[] };
        let mut names = KEYWORDS.iter().chain(functions).copied();
        names.find(|name| token.eq_ignore_ascii_case(name.as_bytes()))
    })
}

/// A zone such as London's has UTC's time for only half of the year, so two days are tried.
fn is_utc() -> bool {
    const DAY: i64 = 86_400;
    let now = server::now().ms.0 / 1000;
    Session::current().is_some_and(|session| {
        [now, now - 182 * DAY].iter().all(|&at| session.time_of_day(at) == Some(at % DAY))
    })
}
