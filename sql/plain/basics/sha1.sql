-- SHA-1 as RFC 3174 defines it. The server has none of its own, and pgcrypto may be missing, or be
-- moved or dropped under an index. Each 32-bit word is kept in a bigint, which cannot overflow.
CREATE FUNCTION idgen_private.sha1(message bytea) RETURNS bytea
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    padded CONSTANT bytea := message
        || decode(rpad('80', 2 * (64 - (length(message) + 8) % 64), '0'), 'hex')
        || int8send(8::bigint * length(message));
    h bigint[] := '{1732584193, 4023233417, 2562383102, 271733878, 3285377520}';
    w bigint[] := array_fill(0, '{80}', '{0}');
    a bigint;
    b bigint;
    c bigint;
    d bigint;
    e bigint;
    word bigint;
BEGIN
    FOR block IN 0..length(padded) - 1 BY 64 LOOP
        FOR t IN 0..15 LOOP
            w[t] := ('x' || encode(substr(padded, block + 4 * t + 1, 4), 'hex'))::bit(32)::bigint;
        END LOOP;
        FOR t IN 16..79 LOOP
            word := w[t - 3] # w[t - 8] # w[t - 14] # w[t - 16];
            w[t] := ((word << 1) | (word >> 31)) & 4294967295;
        END LOOP;

        a := h[1];
        b := h[2];
        c := h[3];
        d := h[4];
        e := h[5];
        FOR t IN 0..79 LOOP
            word := ((a << 5) | (a >> 27)) + e + w[t] + CASE
                WHEN t < 20 THEN ((b & c) | ((~b) & d)) + 1518500249
                WHEN t < 40 THEN (b # c # d) + 1859775393
                WHEN t < 60 THEN ((b & c) | (b & d) | (c & d)) + 2400959708
                ELSE (b # c # d) + 3395469782 END;
            e := d;
            d := c;
            c := ((b << 30) | (b >> 2)) & 4294967295;
            b := a;
            a := word & 4294967295;
        END LOOP;
        h := ARRAY[(h[1] + a) & 4294967295, (h[2] + b) & 4294967295, (h[3] + c) & 4294967295,
                   (h[4] + d) & 4294967295, (h[5] + e) & 4294967295];
    END LOOP;
    RETURN int8send((h[1] << 32) | h[2]) || int8send((h[3] << 32) | h[4])
           || substr(int8send(h[5]), 5);
END
$$;
COMMENT ON FUNCTION idgen_private.sha1 IS 'the SHA-1 hash of some bytes';
