-- Ordering and hashing for snowflake_layout, which DISTINCT, GROUP BY, UNION and indexes need.
--
-- Equal layouts have equal bytes, and there are 16 of them, so the server's functions for uuid
-- serve.

CREATE FUNCTION @extschema@.snowflake_layout_lt(@extschema@.snowflake_layout, @extschema@.snowflake_layout)
    RETURNS boolean AS 'uuid_lt' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.snowflake_layout_lt(@extschema@.snowflake_layout, @extschema@.snowflake_layout) IS
    'implementation of the < operator';

CREATE FUNCTION @extschema@.snowflake_layout_le(@extschema@.snowflake_layout, @extschema@.snowflake_layout)
    RETURNS boolean AS 'uuid_le' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.snowflake_layout_le(@extschema@.snowflake_layout, @extschema@.snowflake_layout) IS
    'implementation of the <= operator';

CREATE FUNCTION @extschema@.snowflake_layout_gt(@extschema@.snowflake_layout, @extschema@.snowflake_layout)
    RETURNS boolean AS 'uuid_gt' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.snowflake_layout_gt(@extschema@.snowflake_layout, @extschema@.snowflake_layout) IS
    'implementation of the > operator';

CREATE FUNCTION @extschema@.snowflake_layout_ge(@extschema@.snowflake_layout, @extschema@.snowflake_layout)
    RETURNS boolean AS 'uuid_ge' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.snowflake_layout_ge(@extschema@.snowflake_layout, @extschema@.snowflake_layout) IS
    'implementation of the >= operator';

CREATE FUNCTION @extschema@.snowflake_layout_cmp(@extschema@.snowflake_layout, @extschema@.snowflake_layout)
    RETURNS integer AS 'uuid_cmp' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.snowflake_layout_cmp(@extschema@.snowflake_layout, @extschema@.snowflake_layout) IS
    'B-tree support of snowflake_layout';

CREATE FUNCTION @extschema@.snowflake_layout_hash(@extschema@.snowflake_layout)
    RETURNS integer AS 'uuid_hash' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.snowflake_layout_hash(@extschema@.snowflake_layout) IS
    'hash support of snowflake_layout';

CREATE FUNCTION @extschema@.snowflake_layout_hash_extended(@extschema@.snowflake_layout, bigint)
    RETURNS bigint AS 'uuid_hash_extended' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.snowflake_layout_hash_extended(@extschema@.snowflake_layout, bigint) IS
    'seeded hash support of snowflake_layout';

CREATE OPERATOR @extschema@.< (
    LEFTARG = @extschema@.snowflake_layout, RIGHTARG = @extschema@.snowflake_layout,
    FUNCTION = @extschema@.snowflake_layout_lt, RESTRICT = scalarltsel, JOIN = scalarltjoinsel,
    COMMUTATOR = OPERATOR(@extschema@.>), NEGATOR = OPERATOR(@extschema@.>=)
);
COMMENT ON OPERATOR @extschema@.< (@extschema@.snowflake_layout, @extschema@.snowflake_layout) IS
    'sorts before, in an order that is fixed but means nothing';

CREATE OPERATOR @extschema@.<= (
    LEFTARG = @extschema@.snowflake_layout, RIGHTARG = @extschema@.snowflake_layout,
    FUNCTION = @extschema@.snowflake_layout_le, RESTRICT = scalarlesel, JOIN = scalarlejoinsel,
    COMMUTATOR = OPERATOR(@extschema@.>=), NEGATOR = OPERATOR(@extschema@.>)
);
COMMENT ON OPERATOR @extschema@.<= (@extschema@.snowflake_layout, @extschema@.snowflake_layout) IS
    'sorts before, or is the same, in an order that is fixed but means nothing';

CREATE OPERATOR @extschema@.> (
    LEFTARG = @extschema@.snowflake_layout, RIGHTARG = @extschema@.snowflake_layout,
    FUNCTION = @extschema@.snowflake_layout_gt, RESTRICT = scalargtsel, JOIN = scalargtjoinsel,
    COMMUTATOR = OPERATOR(@extschema@.<), NEGATOR = OPERATOR(@extschema@.<=)
);
COMMENT ON OPERATOR @extschema@.> (@extschema@.snowflake_layout, @extschema@.snowflake_layout) IS
    'sorts after, in an order that is fixed but means nothing';

CREATE OPERATOR @extschema@.>= (
    LEFTARG = @extschema@.snowflake_layout, RIGHTARG = @extschema@.snowflake_layout,
    FUNCTION = @extschema@.snowflake_layout_ge, RESTRICT = scalargesel, JOIN = scalargejoinsel,
    COMMUTATOR = OPERATOR(@extschema@.<=), NEGATOR = OPERATOR(@extschema@.<)
);
COMMENT ON OPERATOR @extschema@.>= (@extschema@.snowflake_layout, @extschema@.snowflake_layout) IS
    'sorts after, or is the same, in an order that is fixed but means nothing';

-- Users' views may depend on = and <>, so an update cannot make them anew, and ALTER OPERATOR
-- cannot set these properties before PostgreSQL 17.
WITH released (operator) AS (
    SELECT objid
    FROM pg_depend JOIN pg_extension ON refobjid = pg_extension.oid AND extname = 'pg_idgen'
    JOIN pg_operator ON objid = pg_operator.oid AND oprname IN ('=', '<>')
    WHERE classid = 'pg_operator'::regclass AND refclassid = 'pg_extension'::regclass
      AND deptype = 'e'
)
UPDATE pg_operator
SET oprcom = oid, oprnegate = (SELECT operator FROM released WHERE operator <> pg_operator.oid),
    oprcanmerge = (oprname = '='), oprcanhash = (oprname = '=')
WHERE oid IN (TABLE released);

CREATE OPERATOR CLASS @extschema@.snowflake_layout_ops
    DEFAULT FOR TYPE @extschema@.snowflake_layout USING btree AS
    OPERATOR 1 @extschema@.<, OPERATOR 2 @extschema@.<=, OPERATOR 3 @extschema@.=,
    OPERATOR 4 @extschema@.>=, OPERATOR 5 @extschema@.>,
    FUNCTION 1 @extschema@.snowflake_layout_cmp(@extschema@.snowflake_layout, @extschema@.snowflake_layout);
COMMENT ON OPERATOR CLASS @extschema@.snowflake_layout_ops USING btree IS 'sorts layouts';
COMMENT ON OPERATOR FAMILY @extschema@.snowflake_layout_ops USING btree IS 'sorts layouts';

CREATE OPERATOR CLASS @extschema@.snowflake_layout_ops
    DEFAULT FOR TYPE @extschema@.snowflake_layout USING hash AS
    OPERATOR 1 @extschema@.=,
    FUNCTION 1 @extschema@.snowflake_layout_hash(@extschema@.snowflake_layout),
    FUNCTION 2 @extschema@.snowflake_layout_hash_extended(@extschema@.snowflake_layout, bigint);
COMMENT ON OPERATOR CLASS @extschema@.snowflake_layout_ops USING hash IS 'hashes layouts';
COMMENT ON OPERATOR FAMILY @extschema@.snowflake_layout_ops USING hash IS 'hashes layouts';
