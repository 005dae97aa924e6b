-- What id_widen stores between two calls, and what one call carries from step to step.

-- Names, and never SQL: the role that resumes the work may have more rights than the one that began it.
CREATE TYPE idgen_private.widen_key AS (
    tbl text,
    name name,
    parts name[],            -- for a partitioned table, the names that the key has on its partitions
    comment text
);
COMMENT ON TYPE idgen_private.widen_key IS 'a foreign key that is still to be validated or joined';

CREATE TYPE idgen_private.widen_work AS (
    tbl oid,
    table_name text,         -- finds the table again in a restored dump, where OIDs differ
    founder name,            -- the table's owner at the start; widen_store does not change it
    home_oid oid,            -- tells such a dump from the original
    col name,
    attnum smallint,         -- finds the column again under a new name
    also text[],
    accept text[],
    driver uuid,             -- the latest call; an earlier one that still runs then stops
    phase text,
    waiting_for integer[],
    after_swap idgen_private.widen_key[]  -- NULL before the swap
);
COMMENT ON TYPE idgen_private.widen_work IS 'an unfinished widening';

CREATE TYPE idgen_private.widen_part AS (
    rel oid,
    twin text,
    shape text,              -- as widen_shape gave it when the twin was made
    files text,              -- as widen_files gave them; NULL for a partitioned table
    next_block bigint,
    end_block bigint,        -- what is written from here on is in the log
    rows_done bigint,
    rows_estimate bigint,
    is_replayed boolean,     -- whether the twin has been equal to the table at some moment
    built integer,           -- how many of its late statements have run
    drained bigint,          -- how far the two passes over the backlog have come, in blocks
    pace float8,             -- the seconds that the last replay took for each entry
    is_mirrored boolean      -- whether writers change the twin themselves
);
COMMENT ON TYPE idgen_private.widen_part IS 'how far the copy of one table or partition has come';

CREATE TYPE idgen_private.widen_call AS (
    request idgen_private.convert_request,
    lock_wait interval,
    pause interval,
    home name,               -- the schema of the state, the logs and the trigger functions
    work idgen_private.widen_work,
    job idgen_private.convert_job,
    step text,               -- NULL when all is done
    rest interval,           -- to sleep before it
    batch_blocks integer,
    has_waited boolean,      -- for the transactions that were open when the copy ended
    view_ddl text[],         -- what the views' twins were made with
    wanted regclass[],       -- with mode, the locks that the next step needs
    mode text,
    barrier xid,             -- snapshots that may not see this transaction must end
    awaited text[],          -- as widen_in_the_way names them
    attnums smallint[],      -- of the key, and then of the columns of also
    failed_tries integer,
    hand_overs integer,
    stepped_at timestamptz,
    reported_at timestamptz
);
COMMENT ON TYPE idgen_private.widen_call IS 'one call of id_widen';
