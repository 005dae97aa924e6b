-- Everyone may call the new functions and use the new types, whatever ALTER DEFAULT PRIVILEGES has
-- said. Arrays and the row types of views have no privileges of their own.
--
-- An object is new if it joined the extension in the (sub)transaction that last wrote the
-- extension's own row. Both CREATE EXTENSION and ALTER EXTENSION UPDATE write that row.
DO $$
DECLARE
    command text;
BEGIN
    FOR command IN
        SELECT format('GRANT ALL ON %s %s TO PUBLIC', object.type, object.identity)
        FROM pg_depend AS member
        JOIN pg_extension ON member.refobjid = pg_extension.oid AND extname = 'pg_idgen'
        CROSS JOIN pg_identify_object(member.classid, member.objid, 0) AS object
        WHERE member.refclassid = 'pg_extension'::regclass AND member.deptype = 'e'
          AND member.xmin = pg_extension.xmin
          AND object.type IN ('function', 'procedure', 'type')
          AND NOT EXISTS (SELECT FROM pg_depend AS part
                          WHERE (part.classid, part.objid) = (member.classid, member.objid)
                            AND part.deptype = 'i')
    LOOP
        EXECUTE command;
    END LOOP;
END
$$;
