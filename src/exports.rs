//! The C symbols that `sql/parts` names. Catalogs of older releases name them too, until they are
//! updated, so a released symbol stays.

crate::server::export! {
    layout::{layout_in, layout_out, layout_recv, layout_send, layout_eq, layout_ne},
    snowflake_next::{
        snowflake_next, snowflake_next_from_settings, snowflake_lastval, node_from_settings,
    },
    snowflake_parts::{snowflake_decode, snowflake_time, snowflake_encode, snowflake_floor},
    status::{status, snowflake_reset, restore_mark},
    uuid_decode::{uuid_decode, uuid_time, uuid_v7_floor, uuid_v1_to_v6, uuid_v6_to_v1},
    uuid_generate::{uuid_v1, uuid_v2, uuid_v4, uuid_v6, uuid_v7, uuid_v7_at},
    uuid_name::{
        v3_uuid_text, v3_uuid_bytea, v3_text_text, v3_text_bytea,
        v5_uuid_text, v5_uuid_bytea, v5_text_text, v5_text_bytea,
        v8_uuid_text, v8_uuid_bytea, v8_text_text, v8_text_bytea,
    },
}
