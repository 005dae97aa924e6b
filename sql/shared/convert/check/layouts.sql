-- A key that is a Snowflake ID already, and is asked to take another layout.
--
-- IDs of any layout rise with time, and so new ones stay above all that the old layout has given
-- exactly if they start above them. The rows do not decide: deleted keys must not come back.

CREATE FUNCTION idgen_private.layout_presets() RETURNS text[]
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT '{twitter,discord,instagram,sonyflake,mastodon,pgedge,js53,tsid}'::text[]
$$;
COMMENT ON FUNCTION idgen_private.layout_presets IS 'the names of the presets';

CREATE FUNCTION idgen_private.convert_layout_name(layout @extschema@.snowflake_layout) RETURNS text
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(min(preset), layout::text)
    FROM unnest(idgen_private.layout_presets()) preset
    WHERE preset::@extschema@.snowflake_layout OPERATOR(@extschema@.=) layout
$$;
COMMENT ON FUNCTION idgen_private.convert_layout_name IS 'a layout as its preset, if it has one';

CREATE FUNCTION idgen_private.convert_layout_changes(job idgen_private.convert_job)
RETURNS TABLE (blocks boolean, problem text, remedy text)
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT falls,
           format(CASE WHEN falls
               THEN '%s has the layout %s, and IDs of %s would sort before its keys or repeat them'
               ELSE '%s changes its layout from %s to %s' END,
               label, old_name, idgen_private.convert_layout_name(job.layout)),
           format(CASE WHEN falls
               THEN 'Pass layout => %L. If no key of that layout was ever kept, '
                    'drop the default first.'
               ELSE 'To keep it, pass layout => %L. Otherwise stop all else that generates in it, and '
                    'decode the older keys with it.' END, old_name)
    FROM unnest(job.columns), idgen_private.convert_layout_name(old_layout) AS old_name,
         (SELECT clock_timestamp() AS clock OFFSET 0) AS once, LATERAL (
        SELECT @extschema@.snowflake_floor(clock, job.layout)
               < least(@extschema@.snowflake_floor(clock, old_layout),
                       idgen_private.layout_largest_id(old_layout))) AS verdict(falls)
    WHERE job.names_layout AND old_layout OPERATOR(@extschema@.<>) job.layout
      -- Partitions and child tables are named only for a layout that no table above them has.
      AND (is_root OR old_layout::text NOT IN (
          SELECT r.old_layout::text FROM unnest(job.columns) r
          WHERE r.is_root AND r.old_layout IS NOT NULL))
    UNION ALL
    SELECT true, format('%s would not keep its layout', label),
           'Its default computes the layout, or has another than its table''s. Pass layout.'
    FROM unnest(job.columns) c
    WHERE NOT job.names_layout AND is_key
      AND coalesce(old_layout OPERATOR(@extschema@.<>) job.layout, CASE
          WHEN old_default ~ 'snowflake_next[(]' THEN EXISTS (
              SELECT FROM idgen_private.key_defaults(rel) d
              WHERE d.col = c.attname AND (d.layout OPERATOR(@extschema@.=) job.layout) IS NOT TRUE)
          END)
$$;
COMMENT ON FUNCTION idgen_private.convert_layout_changes IS
    'refuses a change of layout that was not asked for, or that could misorder or repeat keys, and '
    'announces any other';
