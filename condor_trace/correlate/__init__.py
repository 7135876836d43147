"""Names hosts, aligns clocks, and joins events into cycles, claims, attempts and timelines."""
