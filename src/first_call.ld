/*
 * Puts the code of a connection's first ID side by side. Linux maps a library 64 kB at a time, with
 * a page fault for each piece, and scattered this code would lie in some twenty of them.
 *
 * Each function is a section that is named after it. A pattern that no longer matches costs only a
 * fault: `make bench ARGS=first` shows the time, and `perf record -e page-faults` the function.
 */
SECTIONS {
  .text.first_call : {
    /* Loading the library, and defining its settings */
    *(.text .text*Pg_magic_func* .text*_PG_init* .text*ARGV_INIT_ARRAY* .text*pg_finfo_*)
    *(.text*GucRegistry* .text*server*settings* .text*server*register*)
    *(.text*from_utf8* .text*trim_matches*)
    /* pgrx's guards */
    *(.text*run_guarded* .text*call_with_sigsetjmp* .text*pthread_atfork*)
    /* The planner's call of the support function, which has this symbol */
    *(.text.pg_idgen_snowflake_floor .text*planner*answer*)
    /* UUIDs, and their random bits */
    *(.text.pg_idgen_uuid_v[1467] .text*random*refill* .text*thread_local*)
    *(.text*chacha20* .text*getrandom* .text*rand_core* .text*__xgetbv*)
    /* The counters and the mark */
    *(.text.pg_idgen_snowflake_next* .text*Segment* .text*draw_with_checks* .text*await_standbys*)
    *(.text*mark*Sequence* .text*Page?lock* .text*Page?read* .text*citus*membership*)
    /* Finding the mark in the catalog */
    *(.text*FnMut*call_mut* .text*PgRelation* .text*pgrx*array* .text*once*OnceCell*GT*try_init*)
    *(.text*raw_vec* .text*SpecFromIterNested* .text*adapters..map*)
    /* Who owns the node */
    *(.text*clones* .text*NodeHistory* .text*ownership* .text*btree* .text*all_databases*)
    /* The server's identity */
    *(.text*server*identity* .text*uuid*name*hash* .text*sha256* .text*Concat* .text*Utf8Chunks*)
    *(.text*current_dir* .text*fs?metadata* .text*try_statx* .text*sub_timespec*)
    *(.text*fmt?num* .text*fmt?write* .text*Formatter*pad* .text*format_inner* .text*String*fmt*)
  }
} INSERT BEFORE .text;
