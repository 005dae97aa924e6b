"""A seeded run that mixes load on several servers with faults, and checks every ID received.

`run` deals the faults out to sites. A `site` is a writable server with its node numbers and its
clock, and `load` is its clients. They generate from `streams`, and `checker` checks what they
receive. `servers` makes the data directories.

Three writable servers run at once, one of them with a synchronous standby. The newest clone of one
is a fourth. Each has its own node numbers and clock, and the default `pg_idgen.on_copy`. On each,
four clients generate IDs in two databases, from the settings and from constant pairs, in up to four
layouts. They commit, roll back or only select. A server that has restarted, or has replaced
another, resumes with its clock 2 s to 1 h behind the last ID. The run fails if:

- an ID repeats within a layout and a database, on the same server or another, or does not rise as
  promises 1 to 3 of docs/reference/guarantees.md say;
- a promoted synchronous standby gives an ID that is not above every ID that a client received
  under that node number, committed or not;
- a clone, or a standby that is promoted beside its primary, generates under its original's number;
- a server refuses after a restart, a move or a failover;
- a client gets an error that no fault explains, or stalls under a moved clock.

After an asynchronous promotion, IDs that the standby never received may come again, so the soak
only counts the new IDs that fall in such a stretch. The run that docs/reference/guarantees.md
records had none. It took 6 minutes on two virtual CPUs of an AMD EPYC, and had these faults:

  272  A step of the clock, of 1 ms to 2 h either way
   62  A frozen clock
   70  A clean restart
  143  An immediate stop
  121  A killed backend
   40  A restart under another port
   24  A failover to an asynchronous standby
   36  A synchronous standby that stops or crashes, and comes back
   46  A failover to a synchronous standby
   77  The same after an outage of the standby, in which the primary may restart and waits may be
       cancelled
   37  A standby that is promoted beside its primary, under a new number
   37  A base backup or copied directory that runs beside its original, under a new number
   37  One that replaces its original, and calls `snowflake_claim()`
"""
