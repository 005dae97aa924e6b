"""Objects that fail, and say who ran them, if a script should resolve a name to one of them."""

TRAP = "LANGUAGE plpgsql AS $$ BEGIN RAISE 'ran as %', current_user; END $$"
TRAPS = f"""
    CREATE FUNCTION pg_extension_config_dump(text, text) RETURNS void {TRAP};
    CREATE FUNCTION setval(regclass, bigint) RETURNS bigint {TRAP};
    CREATE FUNCTION format(text, text, text) RETURNS text {TRAP};
    CREATE FUNCTION trap(oid, regclass) RETURNS boolean {TRAP};
    CREATE OPERATOR = (LEFTARG = oid, RIGHTARG = regclass, FUNCTION = trap);
    CREATE FUNCTION trap(bigint, interval) RETURNS interval {TRAP};
    CREATE OPERATOR * (LEFTARG = bigint, RIGHTARG = interval, FUNCTION = trap);
    CREATE SEQUENCE mark;
    CREATE TEMP TABLE pg_extension (extname name, extconfig oid[]);
    CREATE TEMP TABLE pg_depend ();
    CREATE DOMAIN pg_temp.text AS pg_catalog.text CHECK (false);
    SET search_path = pg_temp, public, pg_catalog;
"""
