    -- Each public function that an earlier release had without its last arguments.
    VALUES ('id_partition', '{refreshes_subscriptions}'::text[], '{boolean}'::regtype[]),
           ('snowflake_convert', '{also,accept}', '{text[],text[]}'),
           ('snowflake_convert_schema', '{also,accept}', '{text[],text[]}')
