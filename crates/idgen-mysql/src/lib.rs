//! Loadable functions for MySQL and MariaDB.
