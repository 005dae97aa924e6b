//! Teaches the planner that a key's time rises with the key, and `COPY` that it may batch rows.
//!
//! The functions that read a key's time have a support function. The planner calls it as it
//! simplifies a query, which loads this library and marks the query. A little later, as it reads
//! up on each table, the first hook rewrites what the query says of that table's keys. The
//! hooks also refuse a query that would misread a key's time.
//!
//! | File | Job |
//! |---|---|
//! | `hooks` | Takes the planner's calls, and hands them to the files below |
//! | `time_call` | Recognises `snowflake_time(key)` and `uuid_v7_time(key)` |
//! | `table` | Tells whether a table has its own use for such a call |
//! | `hierarchy` | Finds tables among a table's partitions |
//! | `conditions`, `bounds` | Turn conditions on the time into bounds on the key |
//! | `foreign` | Keeps our private functions from being sent to a foreign server |
//! | `order` | Turns `ORDER BY` the time into `ORDER BY` the key |
//! | `estimates` | Counts a condition once where its bounds stand beside it |
//! | `layout_check` | Refuses a query that leaves out a column's layout |
//! | `delete_guard` | Stops a `DELETE` by time at a key that holds no time |
//! | `time_uses` | Finds the columns that a query reads as times, for those two |
//! | `origin`, `scope` | Follow a value back to its column or bound |
//! | `made_bounds` | Recognises a bound that the planner has turned into a constant |
//! | `column` | Finds a column's layout, also through foreign keys |
//! | `default` | Recognises a default that generates Snowflake IDs |
//! | `functions` | Declares the private functions that the rewrites call |
//! | `copy_from` | Rewrites a generator's call in a default of `COPY`, for the support function |
//! | `privileges` | Tells who may call a function |

mod bounds;
mod column;
mod conditions;
mod copy_from;
mod default;
mod delete_guard;
mod estimates;
mod foreign;
mod functions;
mod hierarchy;
mod hooks;
mod layout_check;
mod made_bounds;
mod order;
mod origin;
mod privileges;
mod scope;
mod table;
mod time_call;
mod time_uses;

pub use self::hooks::register;
pub use self::made_bounds::{snowflake_bound, uuid_bound};
