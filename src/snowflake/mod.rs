//! Snowflake IDs. The core has the generator and the layouts, and these files give them to SQL.

mod host;
mod latest;
mod layout;
mod next;
mod node;
mod parts;
mod status;
