"""Prints docs/reference.md from the CRD. `make docs` runs it."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

Schema = dict[str, Any]
Listed = dict[int, tuple[str, Schema]]  # Paths and records, by the identity of their fields.

CRD = Path(__file__).parent.parent / "crds/cdcpipelines.yaml"
COLUMNS = "| Field | Type | Default | Meaning |\n|---|---|---|---|"
INTRODUCTION = """\
# The CdcPipeline resource

<!-- `make docs` writes this page from crds/cdcpipelines.yaml. -->

{description}
Its `apiVersion` is `{api_version}`. In a cluster, `kubectl explain cdc.spec` has the same text.

A *required* field must be there if its parent is. [The CRD](../crds/cdcpipelines.yaml) also has the
lengths and patterns of strings. [Pipelines](pipelines.md#manifests) says how to write the file."""


def is_secret(schema: Schema) -> bool:
    return "secretKeyRef" in schema.get("properties", {})


def record_of(schema: Schema) -> Schema | None:
    """The object whose fields get a table of their own: the field itself, or each of its items."""
    inner: Schema = schema.get("items", schema)
    return inner if "properties" in inner and not is_secret(inner) else None


def code(value: object) -> str:
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def prose(text: str) -> str:
    """Descriptions are plain text, in which only backticks are markup."""
    return re.sub(
        r"(`[^`]*`)|[\\*$<|]|(?<!\w)_", lambda found: found[1] or "\\" + found[0], text.strip()
    )


def type_of(schema: Schema) -> str:
    if is_secret(schema):
        return "[secret](#secrets)"
    if "enum" in schema:
        return ", ".join(map(code, schema["enum"]))
    if "items" in schema:
        limit = f"up to {schema['maxItems']} " if "maxItems" in schema else ""
        return f"list of {limit}({type_of(schema['items'])})"
    if "additionalProperties" in schema:
        return f"map to ({type_of(schema['additionalProperties'])})"
    if "maximum" in schema:
        return f"{schema['minimum']} to {schema['maximum']}"
    if schema.get("x-kubernetes-int-or-string"):
        return "string or integer"
    return "time" if schema.get("format") == "date-time" else str(schema["type"])


def table(record: Schema, listed: Listed) -> str:
    rows = [COLUMNS]
    for name, field in record["properties"].items():
        label = code(name)
        if inner := record_of(field):
            label = f"[{label}](#{listed[id(inner['properties'])][0].replace('.', '').lower()})"
        default = "" if field.get("default", {}) == {} else code(field["default"])
        if name in record.get("required", []):
            default = "*required*"
        kind = re.sub(r"\((\w+)\)", r"\1s", type_of(field))
        rows.append(f"| {label} | {kind} | {default} | {prose(field.get('description', ''))} |")
    return "\n".join(rows)


def records(parent: Schema, path: str) -> Iterator[tuple[str, Schema]]:
    for name, field in parent["properties"].items():
        if record := record_of(field):
            yield path + name, record
            yield from records(record, f"{path}{name}.")


def distinct_records(root: Schema) -> Listed:
    """Fields that a YAML anchor repeats are one object, and are listed where they come first."""
    listed: Listed = {}
    for path, record in records(root, ""):
        listed.setdefault(id(record["properties"]), (path, record))
    return listed


def page(crd: Schema) -> Iterator[str]:
    (version,) = crd["spec"]["versions"]
    root = version["schema"]["openAPIV3Schema"]
    yield INTRODUCTION.format(
        description=root["description"], api_version=f"{crd['spec']['group']}/{version['name']}"
    )
    listed = distinct_records(root)
    for path, record in listed.values():
        yield f"{'###' if '.' in path else '##'} {path}"
        yield table(record, listed)
    secret = root["properties"]["spec"]["properties"]["source"]["properties"]["password"]
    yield "## Secrets"
    yield "A secret has exactly one of these fields."
    listed = distinct_records(secret)
    yield table(secret, listed)
    for path, record in listed.values():
        yield f"### {path}"
        yield table(record, listed)


if __name__ == "__main__":
    print("\n\n".join(page(yaml.safe_load(CRD.read_text()))))
