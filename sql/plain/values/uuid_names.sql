-- Versions 3, 5 and 8 (RFC 9562, sections 5.3 and 5.5, appendix B.2): a hash of a namespace and a
-- name. An untyped literal or parameter resolves to text, the preferred type, in either place.

CREATE FUNCTION idgen_private.uuid_namespace(given text) RETURNS uuid
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    name text COLLATE "C" := idgen_private.short_name(given);
    hyphenated CONSTANT text := '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}';
    digits text COLLATE "C";
BEGIN
    IF name NOT IN ('dns', 'url', 'oid', 'x500') THEN
        name := regexp_replace(name, '^ns:[[:space:]]*', '');
        digits := regexp_replace(name, '^urn:uuid:[[:space:]]*', '');
        IF digits ~ ('^(?:[0-9a-f]{32}|' || hyphenated || '|[{]' || hyphenated || '[}])$') THEN
            RETURN digits::uuid;
        END IF;
        -- As a program names it: uuid.NAMESPACE_DNS, NameSpaceURL, uuid_ns_x500(), @dns or X.500.
        name := substring(translate(name, ' _-.:@()', '') FROM
            '^(?:digest|uuid|v3|v5|namespace|ns|iso)*(dns|url|oid|x500)(?:namespace)?$');
    END IF;
    IF name IS NULL THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('unknown namespace %s', idgen_private.excerpt(given)),
            HINT = 'Use dns, url, oid, x500 or a UUID.';
    END IF;
    RETURN CASE name WHEN 'dns' THEN uuid '6ba7b810-9dad-11d1-80b4-00c04fd430c8'
                     WHEN 'url' THEN '6ba7b811-9dad-11d1-80b4-00c04fd430c8'
                     WHEN 'oid' THEN '6ba7b812-9dad-11d1-80b4-00c04fd430c8'
                     WHEN 'x500' THEN '6ba7b814-9dad-11d1-80b4-00c04fd430c8' END;
END
$$;
COMMENT ON FUNCTION idgen_private.uuid_namespace IS 'the namespace that a text stands for';

CREATE FUNCTION idgen_private.uuid_of_hash(hash bytea, version integer) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN encode(set_byte(set_byte(substr(hash, 1, 16), 6, version * 16 + get_byte(hash, 6) % 16),
                       8, 128 + get_byte(hash, 8) % 64), 'hex')::uuid;
COMMENT ON FUNCTION idgen_private.uuid_of_hash IS
    'the first 16 bytes of a hash, with a version and the variant';

CREATE FUNCTION @extschema@.uuid_v3(ns uuid, name bytea) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN idgen_private.uuid_of_hash(decode(md5(uuid_send(ns) || name), 'hex'), 3);
COMMENT ON FUNCTION @extschema@.uuid_v3(uuid, bytea) IS
    'the version 3 (MD5) UUID of some bytes in a namespace';

CREATE FUNCTION @extschema@.uuid_v3(ns uuid, name text) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN @extschema@.uuid_v3(ns, idgen_private.utf8(name));
COMMENT ON FUNCTION @extschema@.uuid_v3(uuid, text) IS
    'the version 3 (MD5) UUID of a name, hashed as UTF-8, in a namespace';

CREATE FUNCTION @extschema@.uuid_v3(ns text, name bytea) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN @extschema@.uuid_v3(idgen_private.uuid_namespace(ns), name);
COMMENT ON FUNCTION @extschema@.uuid_v3(text, bytea) IS
    'the version 3 (MD5) UUID of some bytes in dns, url, oid, x500 or a UUID';

CREATE FUNCTION @extschema@.uuid_v3(ns text, name text) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN @extschema@.uuid_v3(idgen_private.uuid_namespace(ns), idgen_private.utf8(name));
COMMENT ON FUNCTION @extschema@.uuid_v3(text, text) IS
    'the version 3 (MD5) UUID of a name, hashed as UTF-8, in dns, url, oid, x500 or a UUID';

CREATE FUNCTION @extschema@.uuid_v5(ns uuid, name bytea) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN idgen_private.uuid_of_hash(idgen_private.sha1(uuid_send(ns) || name), 5);
COMMENT ON FUNCTION @extschema@.uuid_v5(uuid, bytea) IS
    'the version 5 (SHA-1) UUID of some bytes in a namespace';

CREATE FUNCTION @extschema@.uuid_v5(ns uuid, name text) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN @extschema@.uuid_v5(ns, idgen_private.utf8(name));
COMMENT ON FUNCTION @extschema@.uuid_v5(uuid, text) IS
    'the version 5 (SHA-1) UUID of a name, hashed as UTF-8, in a namespace';

CREATE FUNCTION @extschema@.uuid_v5(ns text, name bytea) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN @extschema@.uuid_v5(idgen_private.uuid_namespace(ns), name);
COMMENT ON FUNCTION @extschema@.uuid_v5(text, bytea) IS
    'the version 5 (SHA-1) UUID of some bytes in dns, url, oid, x500 or a UUID';

CREATE FUNCTION @extschema@.uuid_v5(ns text, name text) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN @extschema@.uuid_v5(idgen_private.uuid_namespace(ns), idgen_private.utf8(name));
COMMENT ON FUNCTION @extschema@.uuid_v5(text, text) IS
    'the version 5 (SHA-1) UUID of a name, hashed as UTF-8, in dns, url, oid, x500 or a UUID';

CREATE FUNCTION @extschema@.uuid_v8(ns uuid, name bytea) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN idgen_private.uuid_of_hash(sha256(uuid_send(ns) || name), 8);
COMMENT ON FUNCTION @extschema@.uuid_v8(uuid, bytea) IS
    'the version 8 (SHA-256) UUID of some bytes in a namespace';

CREATE FUNCTION @extschema@.uuid_v8(ns uuid, name text) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN @extschema@.uuid_v8(ns, idgen_private.utf8(name));
COMMENT ON FUNCTION @extschema@.uuid_v8(uuid, text) IS
    'the version 8 (SHA-256) UUID of a name, hashed as UTF-8, in a namespace';

CREATE FUNCTION @extschema@.uuid_v8(ns text, name bytea) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN @extschema@.uuid_v8(idgen_private.uuid_namespace(ns), name);
COMMENT ON FUNCTION @extschema@.uuid_v8(text, bytea) IS
    'the version 8 (SHA-256) UUID of some bytes in dns, url, oid, x500 or a UUID';

CREATE FUNCTION @extschema@.uuid_v8(ns text, name text) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN @extschema@.uuid_v8(idgen_private.uuid_namespace(ns), idgen_private.utf8(name));
COMMENT ON FUNCTION @extschema@.uuid_v8(text, text) IS
    'the version 8 (SHA-256) UUID of a name, hashed as UTF-8, in dns, url, oid, x500 or a UUID';

CREATE FUNCTION @extschema@.uuid_v3_bare(name bytea) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN idgen_private.uuid_of_hash(decode(md5(name), 'hex'), 3);
COMMENT ON FUNCTION @extschema@.uuid_v3_bare(bytea) IS
    'the version 3 (MD5) UUID of some bytes alone, as in Java''s nameUUIDFromBytes';

CREATE FUNCTION @extschema@.uuid_v3_bare(name text) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN @extschema@.uuid_v3_bare(idgen_private.utf8(name));
COMMENT ON FUNCTION @extschema@.uuid_v3_bare(text) IS
    'the version 3 (MD5) UUID of a name alone, hashed as UTF-8, as in Java''s nameUUIDFromBytes';
