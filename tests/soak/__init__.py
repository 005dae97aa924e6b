"""A seeded run that mixes load with faults, and checks every ID that a client receives."""
