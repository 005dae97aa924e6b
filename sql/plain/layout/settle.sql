-- From a layout's names and values to its numbers. This settles what the author left implied: the
-- sign bit, which of two node fields is the higher, and the parts that come from a preset.

CREATE FUNCTION idgen_private.layout_order(fields idgen_private.layout_fields,
                                           OUT kinds text[], OUT widths integer[])
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    SELECT coalesce(array_agg(kind ORDER BY shift DESC), '{}'),
           coalesce(array_agg(bits ORDER BY shift DESC), '{}')
    INTO kinds, widths
    FROM (VALUES ('dc', fields.dc_bits, fields.dc_shift),
                 ('worker', fields.worker_bits, fields.worker_shift),
                 ('sequence', fields.sequence_bits, fields.sequence_shift)) each (kind, bits, shift)
    WHERE bits > 0;
END
$$;
COMMENT ON FUNCTION idgen_private.layout_order IS 'the fields below the time, from high to low';

-- `above` counts the sign and the unused bits.
CREATE FUNCTION idgen_private.layout_arrange(
    layout text, epoch_ms bigint, tick_ms bigint, above integer, time_bits integer,
    kinds text[], widths integer[]
) RETURNS idgen_private.layout_fields
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    below CONSTANT integer :=
        coalesce(widths[1], 0) + coalesce(widths[2], 0) + coalesce(widths[3], 0);
    total CONSTANT integer := above + time_bits + below;
    shift integer := below;
    -- The bits and the shift of dc, worker and sequence.
    placed integer[] := '{0,0,0,0,0,0}';
    slot integer;
BEGIN
    IF total > 64 THEN
        PERFORM idgen_private.layout_refuse(
            layout, 'the fields have %s bits in all (%s) but a bigint has 64', total::text,
            concat_ws(', ', 'unused ' || nullif(above, 0), 'time ' || time_bits,
                      kinds[1] || ' ' || widths[1], kinds[2] || ' ' || widths[2],
                      kinds[3] || ' ' || widths[3]));
    END IF;
    -- Where the time reaches the top of a bigint, its highest bit is the sign.
    IF total = 64 AND above = 0 THEN
        time_bits := time_bits - 1;
    END IF;

    -- Between these two, every epoch prints as ISO 8601 with a four-digit year.
    IF epoch_ms NOT BETWEEN -62135596800000 AND 253370764800000 THEN
        PERFORM idgen_private.layout_refuse(
            layout, 'epoch %s is outside 0001-01-01T00:00:00.000Z to 9999-01-01T00:00:00.000Z',
            idgen_private.printed_ms(epoch_ms));
    ELSIF tick_ms NOT BETWEEN 1 AND 1000 THEN
        PERFORM idgen_private.layout_refuse(layout, 'a tick of %s ms is outside 1 ms to 1 s',
                                            tick_ms::text);
    ELSIF time_bits <= 0 THEN
        PERFORM idgen_private.layout_refuse(layout, 'time has 0 bits but needs 1 to 63');
    END IF;

    FOR place IN 1..cardinality(kinds) LOOP
        CONTINUE WHEN widths[place] = 0;
        IF widths[place] > 31 THEN
            PERFORM idgen_private.layout_refuse(layout, '%s has %s bits but may have at most 31',
                                                kinds[place], widths[place]::text);
        END IF;
        shift := shift - widths[place];
        slot := 2 * array_position('{dc,worker,sequence}', kinds[place]);
        placed[slot - 1:slot] := ARRAY[widths[place], shift];
    END LOOP;
    RETURN ROW(epoch_ms, tick_ms, time_bits, below, placed[1], placed[2], placed[3], placed[4],
               placed[5], placed[6])::idgen_private.layout_fields;
END
$$;
COMMENT ON FUNCTION idgen_private.layout_arrange IS
    'checks each limit, and places the fields, which are given from high to low';

-- A preset's fields keep their places. A dc or worker that it lacks goes where most layouts have
-- one: the dc just above the worker, and the worker just below the time.
CREATE FUNCTION idgen_private.layout_change(
    preset idgen_private.layout_fields, new_kinds text[], new_widths integer[],
    OUT kinds text[], OUT widths integer[]
)
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    place integer;
BEGIN
    SELECT * INTO kinds, widths FROM idgen_private.layout_order(preset);
    FOR turn IN 1..cardinality(new_kinds) LOOP
        place := array_position(kinds, new_kinds[turn]);
        IF place IS NULL THEN
            place := CASE new_kinds[turn]
                WHEN 'dc' THEN coalesce(array_position(kinds, 'worker'), 1)
                WHEN 'worker' THEN coalesce(array_position(kinds, 'dc') + 1, 1)
                ELSE cardinality(kinds) + 1 END;
            kinds := kinds[:place - 1] || new_kinds[turn] || kinds[place:];
            widths := widths[:place - 1] || 0 || widths[place:];
        END IF;
        widths[place] := new_widths[turn];
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.layout_change IS 'the fields of a preset, with other widths';

-- `pairs` has a name, its value, the next name and so on. `preset` may be NULL.
CREATE FUNCTION idgen_private.layout_settle(
    layout text, preset idgen_private.layout_fields, pairs text[]
) RETURNS idgen_private.layout_fields
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    name text;
    value text;
    key text;
    seen text[] := '{}';
    bits integer;
    epoch_ms bigint := preset.epoch_ms;
    tick_ms bigint;
    time_bits integer := preset.time_bits;
    counts_seconds boolean := false;
    above integer := 0;
    -- The fields below the time, in the order of the text, and what it calls them.
    kinds text[] := '{}';
    widths integer[] := '{}';
    names text[] := '{}';
    kind text;
    earlier integer;
BEGIN
    FOR place IN 1..cardinality(pairs) BY 2 LOOP
        name := pairs[place];
        value := pairs[place + 1];
        key := idgen_private.layout_key(name);

        IF key IN ('dc', 'worker', 'process', 'sequence') THEN
            kind := replace(key, 'process', 'worker');
            IF time_bits IS NULL THEN
                PERFORM idgen_private.layout_refuse(
                    layout, 'time must come before %s, in the highest bits of an ID', kind);
            END IF;
            bits := idgen_private.layout_read_bits(layout, kind, 31, value);
            earlier := array_position(kinds, kind);
            IF earlier IS NULL THEN
                NULL;
            ELSIF idgen_private.layout_key(names[earlier]) <> key AND 'dc' <> ALL (kinds) THEN
                -- A worker and a process are two node fields. As in the preset for Discord, which
                -- has them, the higher one is the dc. After a preset the order of the text tells
                -- nothing, and the worker is the higher.
                IF preset IS NOT NULL AND key = 'worker' THEN
                    kind := 'dc';
                ELSE
                    kinds[earlier] := 'dc';
                END IF;
            ELSIF names[earlier] = name THEN
                PERFORM idgen_private.layout_refuse(layout, '%s is given twice', kind);
            ELSE
                PERFORM idgen_private.layout_refuse(
                    layout,
                    '%s and %s both mean %s; a layout has one dc, one worker and one sequence',
                    idgen_private.excerpt(names[earlier]), idgen_private.excerpt(name), kind);
            END IF;
            kinds := kinds || kind;
            widths := widths || bits;
            names := names || name;
            CONTINUE;
        END IF;

        CASE key
        WHEN 'epoch' THEN
            epoch_ms := idgen_private.layout_read_epoch(layout, value);
        WHEN 'tick' THEN
            tick_ms := idgen_private.layout_read_tick(layout, value);
        WHEN 'time', 'seconds' THEN
            counts_seconds := key = 'seconds';
            key := 'time';
            time_bits := idgen_private.layout_read_bits(layout, key, 64, value);
        WHEN 'sign' THEN
            bits := idgen_private.layout_read_bits(layout, key, 1, value);
            IF bits > 1 THEN
                PERFORM idgen_private.layout_refuse(
                    layout, 'sign has %s bits but may have at most 1', bits::text);
            END IF;
            above := above + bits;
        WHEN 'unused' THEN
            IF 'time' = ANY (seen) OR kinds <> '{}' THEN
                PERFORM idgen_private.layout_refuse(
                    layout, 'unused bits must come before time; a layout has no gaps');
            END IF;
            above := above + idgen_private.layout_read_bits(layout, key, 63, value);
        ELSE
            PERFORM idgen_private.layout_refuse(
                layout,
                '%s is not epoch, tick, time, dc, worker or sequence, nor another name for one',
                idgen_private.excerpt(name));
        END CASE;
        IF key = ANY (seen) THEN
            PERFORM idgen_private.layout_refuse(layout, '%s is given twice', key);
        END IF;
        seen := seen || key;
    END LOOP;

    IF epoch_ms IS NULL OR time_bits IS NULL THEN
        PERFORM idgen_private.layout_refuse(
            layout, '%s is missing', CASE WHEN epoch_ms IS NULL THEN 'epoch' ELSE 'time' END);
    ELSIF counts_seconds AND tick_ms <> 1000 THEN
        PERFORM idgen_private.layout_refuse(layout, 'time is in seconds but tick is %s ms',
                                            tick_ms::text);
    END IF;
    tick_ms := CASE WHEN counts_seconds THEN 1000 ELSE coalesce(tick_ms, preset.tick_ms, 1) END;
    IF preset IS NOT NULL THEN
        SELECT * INTO kinds, widths FROM idgen_private.layout_change(preset, kinds, widths);
    END IF;
    RETURN idgen_private.layout_arrange(layout, epoch_ms, tick_ms, above, time_bits, kinds, widths);
END
$$;
COMMENT ON FUNCTION idgen_private.layout_settle IS 'the layout of these names and values';
