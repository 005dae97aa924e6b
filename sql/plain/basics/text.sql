-- Users' text, whatever the database's encoding.

-- A SQL_ASCII database has no encoding, so its text passes as it is. So does ASCII in
-- MULE_INTERNAL, which the server cannot convert to UTF-8 at all.
CREATE FUNCTION idgen_private.utf8(given text) RETURNS bytea
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN convert_to(given, CASE
    WHEN getdatabaseencoding() = 'SQL_ASCII' THEN 'SQL_ASCII'
    WHEN getdatabaseencoding() = 'MULE_INTERNAL' AND given COLLATE "C" ~ '^[[:ascii:]]*$'
    THEN 'SQL_ASCII'
    ELSE 'UTF8' END);
COMMENT ON FUNCTION idgen_private.utf8 IS 'the bytes of a text in UTF-8';

-- The callers then need to know only ASCII's six kinds of space.
CREATE FUNCTION idgen_private.trimmed(given text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF given COLLATE "C" !~ '^[[:ascii:]]*$' THEN
        -- The escaped form has each byte beyond ASCII in octal.
        given := convert_from(
            decode(regexp_replace(
                encode(idgen_private.utf8(given), 'escape') COLLATE "C",
                replace('/302/(205|240)|/341/232/200|/342/200/(20[0-7]|21[0-2]|25[017])'
                        '|/342/201/237|/343/200/200', '/', E'\\\\'),
                E'\x0b', 'g'), 'escape'),
            CASE getdatabaseencoding() WHEN 'SQL_ASCII' THEN 'SQL_ASCII' ELSE 'UTF8' END);
    END IF;
    RETURN btrim(given, E' \t\n\x0b\f\r');
END
$$;
COMMENT ON FUNCTION idgen_private.trimmed IS
    'a short text without the spaces around it, and with a vertical tab for any beyond ASCII';

CREATE FUNCTION idgen_private.excerpt(given text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    shown text := '';
    bytes bytea;
    code integer;
BEGIN
    FOR place IN 1..length(left(given, 100)) LOOP
        bytes := idgen_private.utf8(substr(given, place, 1));
        code := get_byte(bytes, 0)
                & CASE length(bytes) WHEN 1 THEN 255 ELSE 127 >> length(bytes) END;
        FOR later IN 1..length(bytes) - 1 LOOP
            code := (code << 6) | (get_byte(bytes, later) & 63);
        END LOOP;
        shown := shown || CASE
            WHEN code IN (9, 10, 13) THEN E'\\' || translate(chr(code), E'\t\n\r', 'tnr')
            WHEN code IN (34, 39, 92) THEN E'\\' || chr(code)
            WHEN code BETWEEN 32 AND 126 THEN chr(code)
            ELSE E'\\u{' || to_hex(code) || '}' END;
    END LOOP;
    RETURN '"' || shown || CASE WHEN length(left(given, 101)) > 100 THEN '..."' ELSE '"' END;
END
$$;
COMMENT ON FUNCTION idgen_private.excerpt IS
    'a user''s text, fit for a message: quoted, short, and in ASCII, which every client can take';

CREATE FUNCTION idgen_private.short_name(given text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    given := btrim(given, E' \t\n\f\r');
    RETURN CASE WHEN octet_length(given) > 1024 THEN ''
                ELSE lower(idgen_private.trimmed(given) COLLATE "C") END;
END
$$;
COMMENT ON FUNCTION idgen_private.short_name IS
    'a name in lower case and without the spaces around it; empty if it is too long to be one';
