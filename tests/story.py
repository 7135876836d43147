"""Writes a small incident as the daemons would log it. Times are seconds after ten o'clock."""

from datetime import datetime, timedelta

from condor_trace import Logs

SCHEDD = "<192.0.2.21:9618?alias=ap1.example.org>"


def address(machine):
    return f"<192.0.2.{30 + int(machine[2:])}:9618?alias={machine}.example.org>"


class Story:
    def __init__(self, folder, start=datetime(2026, 12, 25, 10)):
        self.folder, self.start = folder, start
        self._lines, self._pid = {}, 1000

    def log(self, path, time, text):
        self._lines.setdefault(path, []).append((time, text))

    def schedd(self, time, text):
        self.log("ap1/SchedLog", time, f"(pid:100) {text}")

    def shadow(self, time, job, text):
        self.log("ap1/ShadowLog", time, f"({job}) ({self._pid}): {text}")

    def startd(self, time, text, machine="ep1"):
        self.log(f"{machine}/StartLog", time, text)

    def negotiator(self, time, text):
        self.log("cm/NegotiatorLog", time, text)

    def begin(self, time, job, machine="ep1", answer="ACCEPTED", user="alice", slot="slot1_1"):
        self._pid += 1
        where = f"{slot}@{machine}.example.org {address(machine)}"
        self.schedd(time, f"Started shadow for job {job} on {where} for {user}, (shadow pid = {self._pid})")
        self.shadow(time, job, f"Request to run on {where} was {answer}")
        self.startd(time, f"{slot}: Got activate_claim request from shadow (192.0.2.21)", machine)
        said = f"Remote job ID is {job}" if answer == "ACCEPTED" else "Machine Requirements check failed!"
        self.startd(time, f"{slot}: {said}", machine)

    def end(self, time, job, status):
        self.shadow(time, job, f"**** condor_shadow (condor_SHADOW) pid {self._pid} EXITING WITH STATUS {status}")
        self.schedd(time, f"Shadow pid {self._pid} for job {job} exited with status {status}")

    def run(self, time, job, machine="ep1", seconds=5, exit_code=0, **how):
        self.begin(time, job, machine, **how)
        self.shadow(time + seconds, job, f"Job {job} terminated: exited with status {exit_code}")
        self.end(time + seconds, job, 100)

    def refuse(self, time, job, machine="ep1", **how):
        self.begin(time, job, machine, "REFUSED", **how)
        self.shadow(time, job, f"Job {job} is being evicted")
        self.end(time, job, 108)

    def evict(self, time, job, why, seconds=5):
        self.begin(time, job)
        self.startd(time + seconds, f"slot1_1: State change: {why}")
        self.shadow(time + seconds, job, f"Job {job} is being evicted")
        self.end(time + seconds, job, 107)

    def cycle(self, time, *answers):
        """Each answer is (user, job, a slot's name or a reason for rejection)."""
        self.negotiator(time, "---------- Started Negotiation Cycle ----------")
        for user, job, answer in answers:
            who = f"{job} {user}@example.org {SCHEDD}"
            self.negotiator(time, f"  Negotiating with {user}@example.org at {SCHEDD}")
            if ".example.org" in answer:
                self.negotiator(time, f"      Matched {who} preempting none {address('ep1')} {answer}")
            else:
                self.negotiator(time, f"      Rejected {who}: {answer}")
        self.negotiator(time, "---------- Finished Negotiation Cycle ----------")

    def write(self):
        for path, lines in self._lines.items():
            stamps = ((self.start + timedelta(seconds=time), text) for time, text in sorted(lines, key=lambda x: x[0]))
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / path).write_text("".join(f"{at:%m/%d/%y %H:%M:%S} {text}\n" for at, text in stamps))
        return self.folder

    def logs(self, **options):
        return Logs(self.write(), **options)
