-- PostgreSQL reads '90' as seconds and '3m' as minutes. Whoever meant days or months would lose
-- nearly every row.

CREATE FUNCTION idgen_private.expire_keep(keep text) RETURNS interval
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF octet_length(keep) > 1024 THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'keep has more than 1,024 bytes',
            HINT = 'Give an interval, as in ''90 days''.';
    ELSIF keep COLLATE "C" ~* '^[[:space:]+@]*[0-9.]+[[:space:]]*m?[[:space:]]*$'
          AND keep::interval <> '0' THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('keep is ambiguous: PostgreSQL reads %L as %s', keep,
                             CASE WHEN keep COLLATE "C" ~* 'm' THEN 'minutes' ELSE 'seconds' END),
            HINT = 'Spell out the unit, as in ''90 days'', ''3 months'' or ''15 minutes''.';
    END IF;
    RETURN keep::interval;
END
$$;
COMMENT ON FUNCTION idgen_private.expire_keep(text) IS
    'an interval from text that spells out its unit';

CREATE FUNCTION idgen_private.expire_keep(keep interval) RETURNS interval
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF keep > '0' AND keep < '1 hour' THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('keep is %s, which may have been meant as days or months', keep),
            HINT = format('Spell out the unit, as in ''90 days''. If you do mean less than an hour, '
                          'pass it as text: ''%s seconds''.', trim_scale(extract(epoch FROM keep)));
    END IF;
    RETURN keep;
END
$$;
COMMENT ON FUNCTION idgen_private.expire_keep(interval) IS
    'an interval, unless it is so short that its unit may be a mistake';
