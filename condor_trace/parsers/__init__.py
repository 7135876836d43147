"""What messages mean: one catalogue for each daemon, and one reader for each kind of job record."""
