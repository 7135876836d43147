"""Derives each document's JSON Schema from its type."""

import types
import typing
from typing import Any, Literal

_SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}


def json_schema(document: type) -> dict[str, Any]:
    """Further properties are allowed, as later releases add some."""
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **_schema(document)}


def _schema(hint: Any) -> dict[str, Any]:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if hint in _SCALARS:
        return {"type": _SCALARS[hint]}
    if origin is Literal:
        return {"enum": list(arguments)}
    if origin in (types.UnionType, typing.Union):
        return {"anyOf": [_schema(each) for each in arguments]}
    if origin is list:
        return {"type": "array", "items": _schema(arguments[0])}
    if origin is dict:
        return {"type": "object", "additionalProperties": _schema(arguments[1])}
    if hint is Any:
        return {}
    fields = typing.get_type_hints(hint)
    return {
        "title": hint.__name__,
        **({"description": hint.__doc__} if hint.__doc__ else {}),
        "type": "object",
        "required": sorted(hint.__required_keys__),
        "properties": {name: _schema(each) for name, each in fields.items()},
    }
