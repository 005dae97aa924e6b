//! The functions that install.sql registers.

use crate::functions::{operate, snowflake, uuid};
use crate::server::entry::export;
use crate::server::{Nature, Parameter, Signature};

const PURE: Nature = Nature { volatile: false, refuses_null: false };
const VOLATILE: Nature = Nature { volatile: true, refuses_null: false };
// An AUTO_INCREMENT column would turn a NULL from these into a key of its own.
const PURE_KEY: Nature = Nature { refuses_null: true, ..PURE };
const VOLATILE_KEY: Nature = Nature { refuses_null: true, ..VOLATILE };

macro_rules! functions {
    ($(
        $nature:ident $name:ident($($param:ident: $kind:ident),*) $([$optional:ident])?
            -> $returns:ident $(($length:literal))? = $body:path;
    )*) => {$(
        export!(
            $name,
            Signature {
                name: stringify!($name),
                parameters: &[
                    $(Parameter::$kind(stringify!($param)),)*
                    $(Parameter::Text(stringify!($optional)),)?
                ],
                required: <[&str]>::len(&[$(stringify!($param)),*]),
                nature: $nature,
            },
            $body,
            $returns $(($length))?
        );
    )*};
}

functions! {
    VOLATILE_KEY snowflake_next(dc: Integer, worker: Integer) [layout] -> integer = snowflake::next;
    PURE snowflake_decode(id: Integer) [layout] -> text(128) = snowflake::decode;
    PURE snowflake_time(id: Integer) [layout] -> text(23) = snowflake::time;
    PURE snowflake_floor(at: Text) [layout] -> integer = snowflake::floor;
    PURE_KEY snowflake_encode(at: Text, dc: Integer, worker: Integer, sequence: Integer) [layout]
        -> integer = snowflake::encode;
    VOLATILE snowflake_status() -> text(255) = operate::status;
    VOLATILE snowflake_reset() -> text(255) = operate::reset;

    VOLATILE idgen_uuid_v1() -> text(36) = uuid::v1;
    VOLATILE idgen_uuid_v2(domain: Text, local_id: Integer) -> text(36) = uuid::v2;
    PURE idgen_uuid_v3(namespace: Text, name: Text) [form] -> text(36) = uuid::v3;
    VOLATILE idgen_uuid_v4() -> text(36) = uuid::v4;
    PURE idgen_uuid_v5(namespace: Text, name: Text) [form] -> text(36) = uuid::v5;
    VOLATILE idgen_uuid_v6() -> text(36) = uuid::v6;
    VOLATILE idgen_uuid_v7() [at] -> text(36) = uuid::v7;
    PURE idgen_uuid_v8(namespace: Text, name: Text) [form] -> text(36) = uuid::v8;
    PURE idgen_uuid_v7_floor(at: Text) -> text(36) = uuid::v7_floor;
    PURE idgen_uuid_time(id: Text) -> text(26) = uuid::time;
}
