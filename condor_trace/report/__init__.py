"""Verdicts, ranking, folding, gaps and masking. The result is a finished document, in no format yet."""
