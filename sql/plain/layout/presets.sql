-- Stored IDs depend on these numbers: never change one.
CREATE FUNCTION idgen_private.layout_preset(name text) RETURNS idgen_private.layout_fields
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE name COLLATE "C"
    WHEN 'twitter' THEN '(1288834974657,1,41,22,5,17,5,12,12,0)'::idgen_private.layout_fields
    WHEN 'discord' THEN '(1420070400000,1,41,22,5,17,5,12,12,0)'
    WHEN 'instagram' THEN '(1314220021721,1,40,23,0,0,13,10,10,0)'
    WHEN 'sonyflake' THEN '(1409529600000,10,39,24,0,0,16,0,8,16)'
    WHEN 'mastodon' THEN '(0,1,47,16,0,0,0,0,16,0)'
    WHEN 'pgedge' THEN '(1672531200000,1,41,22,0,0,10,12,12,0)'
    WHEN 'js53' THEN '(1735689600000,1,41,12,0,0,4,8,8,0)'
    WHEN 'tsid' THEN '(1577836800000,1,41,22,0,0,0,0,22,0)'
END;
COMMENT ON FUNCTION idgen_private.layout_preset IS 'the layout of this name, or NULL';
