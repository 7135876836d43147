"""Plans what to read, and runs the flow from files to a finished report."""
