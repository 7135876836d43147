"""Join HTCondor's logs into a job's timeline, and say why the job did not run."""

__version__ = "0.1.0"
