"""Every number that decides whether a rule fires.

They count cycles and attempts rather than minutes, and compare with the rest of the pool, so the same values
serve four slots and 15,000.
"""

WAITING_CYCLES = 5
LIMIT_CYCLES = 3
UNUSED_MATCH_CYCLES = 3
CUT_SHORT_CYCLES = 3
FAST_FAILURE_SECONDS = 120
BLACK_HOLE_RUN = 5
BLACK_HOLE_WITNESSES = 3
BLACK_HOLE_CHANCE = 0.01
HOLD_LOOP = 3
REQUEST_HEADROOM = 1.25

MEANINGS = {
    "WAITING_CYCLES": "cycles in a row without a slot before waiting is reported",
    "LIMIT_CYCLES": "cycles at a limit before a job that did start is told of it, or a group's quota is reported",
    "UNUSED_MATCH_CYCLES": "cycles with a match that led to nothing",
    "CUT_SHORT_CYCLES": "cycles in a row with one match to the same resource, then a rejection",
    "FAST_FAILURE_SECONDS": "the longest attempt that counts as failing fast",
    "BLACK_HOLE_RUN": "fast failures in a row on one machine",
    "BLACK_HOLE_WITNESSES": "jobs of the same clusters that must succeed elsewhere at about that time",
    "BLACK_HOLE_CHANCE": "how likely such a run may be, anywhere in the logs, at the failure rate elsewhere",
    "HOLD_LOOP": "holds of one job that make a loop",
    "REQUEST_HEADROOM": "the factor over peak use in a suggested request",
}
