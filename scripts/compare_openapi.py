"""Lists what would break a client of the OLD description on a server of the NEW one.

Usage: compare_openapi.py OLD NEW. It knows the keywords that beacond's description uses.
"""

import json
import math
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Node = dict[str, Any]
ROLES = [None, "read", "submit", "admin"]


def inlined(node: Any, root: Node) -> Any:
    if isinstance(node, list):
        return [inlined(element, root) for element in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        _, _, kind, name = node["$ref"].split("/")
        return inlined(root["components"][kind][name], root)
    node = {key: inlined(value, root) for key, value in node.items()}
    for part in node.pop("allOf", []):
        node = part | node
    return node


def uncovered(wide: Node, narrow: Node) -> Iterator[str]:
    """The keywords by which `wide` refuses a value that `narrow` allows."""
    types = (wide.get("type"), narrow.get("type"))
    if types[0] not in (None, types[1]) and types != ("number", "integer"):
        yield "type"
    if "type" in wide and narrow.get("nullable") and not wide.get("nullable"):
        yield "nullable"
    if "enum" in wide and not ("enum" in narrow and set(narrow["enum"]) <= set(wide["enum"])):
        yield "enum"
    if not set(wide.get("required", [])) <= set(narrow.get("required", [])):
        yield "required"
    if wide.get("additionalProperties") is False and narrow.get("additionalProperties", True):
        yield "additionalProperties"
    for keyword in ["pattern", "format", "oneOf"]:
        if keyword in wide and wide[keyword] != narrow.get(keyword):
            yield keyword
    for keyword in ["minimum", "minLength", "minItems"]:
        if wide.get(keyword, -math.inf) > narrow.get(keyword, -math.inf):
            yield keyword
    for keyword in ["maximum", "maxLength", "maxItems"]:
        if wide.get(keyword, math.inf) < narrow.get(keyword, math.inf):
            yield keyword


def choices(schema: Node) -> list[Node]:
    rest = {key: value for key, value in schema.items() if key != "anyOf"}
    return [
        rest | choice | {"required": rest.get("required", []) + choice.get("required", [])}
        for choice in schema.get("anyOf", [{}])
    ]


def schema_breaks(old: Node, new: Node, place: str, is_request: bool) -> Iterator[str]:
    """A server may come to take more, and to give fewer kinds of value. No field may go."""
    if "anyOf" in old or "anyOf" in new:
        table = [
            [list(schema_breaks(before, after, place, is_request)) for after in choices(new)]
            for before in choices(old)
        ]
        for candidates in table if is_request else zip(*table, strict=True):
            yield from min(candidates, key=len)
        return
    for keyword in uncovered(new, old) if is_request else uncovered(old, new):
        yield f"{place}: {keyword} was {old.get(keyword)} and is {new.get(keyword)}"
    if "items" in old and "items" in new:
        yield from schema_breaks(old["items"], new["items"], f"{place}[]", is_request)
    for name, member in old.get("properties", {}).items():
        if name in new.get("properties", {}):
            yield from schema_breaks(member, new["properties"][name], f"{place}.{name}", is_request)
        else:
            yield f"{place}.{name} is gone"


def content_breaks(old: Node, new: Node, place: str, is_request: bool) -> Iterator[str]:
    for kind in ["headers", "content"]:
        for name, part in old.get(kind, {}).items():
            if name in new.get(kind, {}):
                before, after = (side.get("schema", {}) for side in (part, new[kind][name]))
                yield from schema_breaks(before, after, place, is_request)
            else:
                yield f"{place}: {name} is gone"


def operation_breaks(old: Node, new: Node) -> Iterator[str]:
    if ROLES.index(new.get("x-role")) > ROLES.index(old.get("x-role")):
        yield f"needs the role {new['x-role']}"
    if any(way not in new["security"] for way in old["security"]) and new["security"]:
        yield "a way to authenticate is gone"
    before, after = ({(p["in"], p["name"]): p for p in side["parameters"]} for side in (old, new))
    for key in sorted(before | after):
        place = f"parameter {key[1]}"
        if key not in after:
            yield f"{place} is gone"
        elif after[key].get("required") and not before.get(key, {}).get("required"):
            yield f"{place} is required"
        elif key in before:
            yield from schema_breaks(before[key]["schema"], after[key]["schema"], place, True)
    if "requestBody" in new and "requestBody" not in old:
        yield "a body is required"
    yield from content_breaks(old.get("requestBody", {}), new.get("requestBody", {}), "body", True)
    for status, reply in old["responses"].items():
        if status in new["responses"]:
            yield from content_breaks(reply, new["responses"][status], f"reply {status}", False)
        elif status < "400":
            yield f"reply {status} is gone"


def breaks(old: Node, new: Node) -> Iterator[str]:
    new_paths = inlined(new["paths"], new)
    for path, methods in inlined(old["paths"], old).items():
        for method, operation in methods.items():
            kept = new_paths.get(path, {}).get(method)
            for problem in operation_breaks(operation, kept) if kept else ["the route is gone"]:
                yield f"{method.upper()} {path}: {problem}"


if __name__ == "__main__":
    found = dict.fromkeys(breaks(*(json.loads(Path(name).read_text()) for name in sys.argv[1:])))
    print("\n".join(found) or "No breaking changes in /openapi.json")
    sys.exit(1 if found else 0)
