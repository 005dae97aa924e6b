//! Attributes that make a typed Rust function the one declaration of a SQL function.
#![forbid(unsafe_code)]

mod mysql;
mod postgres;

use proc_macro::TokenStream;

/// Declares a PostgreSQL function: its C symbol `pg_idgen_<name>`, a `CREATE FUNCTION` for each
/// overload, and a `COMMENT` from the first paragraph of the doc comment.
///
/// The arguments' names and types are the SQL ones. A last argument of type `Optional<T>` gives
/// one overload with it and one without.
///
/// | Option | |
/// |---|---|
/// | `immutable`, `stable` | Otherwise `VOLATILE` |
/// | `strict` | A NULL argument gives NULL. Otherwise it is an error. |
/// | `parallel_safe`, `parallel_restricted` | Otherwise `PARALLEL UNSAFE` |
/// | `name = "..."` | The SQL name, where it is not the Rust one |
/// | `defaults(size = "21")` | The `DEFAULT` of each of the last arguments, as SQL. Unlike `Optional`, this lets a call name one and leave out another. |
/// | `private` | Puts it into the schema `idgen_private` |
/// | `unnamed` | Gives the arguments no SQL names, as for an operator's function |
#[proc_macro_attribute]
pub fn sql(options: TokenStream, function: TokenStream) -> TokenStream {
    postgres::function(options.into(), function.into())
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// Lets a PostgreSQL function return a struct, whose fields become its `OUT` parameters. With
/// `name`, it returns that composite type of sql/extension/rows.sql instead, which must have the same
/// fields.
#[proc_macro_attribute]
pub fn sql_row(options: TokenStream, row: TokenStream) -> TokenStream {
    postgres::row(options.into(), row.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Declares a loadable function for MySQL and MariaDB. It works only inside idgen-mysql.
///
/// ```text
/// #[udf(volatile, text = 36)]
/// fn idgen_uuid_v2(domain: Domain, local_id: i64) -> Result<Uuid> { ... }
/// ```
///
/// The function and its parameters have the same names in SQL and in error messages. Each
/// parameter's type implements `Argument`, and the last ones may be an `Option`, which a call can
/// leave out. The result is a `Result` of an `Output`, where `None` stands for NULL.
///
/// | Option | Meaning |
/// |---|---|
/// | `text = N` | The result is ASCII text of up to N bytes. |
/// | `binary = N` | The result is up to N bytes that are no text. With neither option it is a `BIGINT`. |
/// | `volatile` | Equal arguments may give another result, so the server calls it for each row. |
/// | `refuses_null` | A NULL argument is an error. Otherwise it makes the result NULL. |
#[proc_macro_attribute]
pub fn udf(options: TokenStream, function: TokenStream) -> TokenStream {
    mysql::expand(options.into(), function.into())
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}
