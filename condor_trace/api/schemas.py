"""The JSON Schemas that ship in the package."""

import json
from importlib.resources import files
from typing import Any

from condor_trace.model.errors import UsageError
from condor_trace.report.documents import DOCUMENTS


def schema(name: str) -> dict[str, Any]:
    """The JSON Schema of a command's document."""
    if name not in DOCUMENTS:
        raise UsageError(f"There is no schema {name!r}. There are: {', '.join(DOCUMENTS)}.")
    text = (files("condor_trace") / "schemas" / f"{name}.json").read_text(encoding="utf-8")
    return dict(json.loads(text))
