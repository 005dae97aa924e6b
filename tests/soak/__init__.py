"""A seeded run that mixes load on several servers with faults, and checks every ID received.

`run` deals the faults out to sites. A `site` is a writable server with its node numbers and its
clock, and `load` is its clients. They generate from `streams`, and `checker` checks what they
receive. `servers` makes the data directories.
"""
