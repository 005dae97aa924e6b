-- Whatever searches the users' tables and functions passes over these.
CREATE FUNCTION idgen_private.working_schemas() RETURNS oid[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(SELECT oid FROM pg_namespace WHERE nspname ~ '^idgen_widen_[0-9_]+$')
$$;
COMMENT ON FUNCTION idgen_private.working_schemas IS 'the schemas in which id_widen makes its copies';
