"""What can go wrong, in words for the person who ran the command."""


class TraceError(Exception):
    """No answer can be given: no such job, or nothing readable."""

    exit_status = 1


class UsageError(TraceError):
    """The question was put wrongly, or names jobs of two schedds."""

    exit_status = 2
