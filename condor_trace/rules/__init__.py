"""One rule a file. The module's name is the rule's, and its docstring is the rule's page.

A rule has two functions: `observe(case)` yields what it sees, and `describe(group, case)` puts the
observations of one cause into words.
"""

from collections.abc import Iterable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from condor_trace.model.findings import Diagnosis, Observation
from condor_trace.rules.support.case import Case, Group


class Rule(Protocol):
    __doc__: str
    GIST: str
    """A few words for a verdict."""

    def observe(self, case: Case) -> Iterable[Observation]: ...

    def describe(self, group: Group, case: Case) -> Diagnosis: ...


@cache
def all_rules() -> dict[str, Rule]:
    modules = sorted(path.stem for path in Path(__file__).parent.glob("[a-z]*.py"))
    return {name.replace("_", "-"): cast(Rule, import_module(f"{__name__}.{name}")) for name in modules}
