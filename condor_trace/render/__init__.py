"""One module a format, over a finished report. Nothing is decided here."""
