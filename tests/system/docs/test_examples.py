"""Each whole manifest and each `kubectl patch` that a user might copy is accepted."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
import yaml

from harness.manual import PAGES, README
from harness.servers import ROOT
from harness.worker import Worker

RECIPE = ROOT / "deploy/jdbc-sink/pipeline.yaml"


def merged(base: Any, patch: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(patch, dict)):
        return patch
    return base | {name: merged(base.get(name), value) for name, value in patch.items()}


def examples() -> Iterator[tuple[str, str]]:
    shop = yaml.safe_load(README.blocks("yaml")[0])
    for file in sorted([*ROOT.glob("deploy/*.yaml"), *ROOT.glob("deploy/examples/*"), RECIPE]):
        name, text = str(file.relative_to(ROOT)), file.read_text()
        for document in yaml.safe_load_all(text):
            if document["kind"] == "CdcPipeline":
                yield name, text
            elif document["kind"] == "ConfigMap":
                for key, value in document.get("data", {}).items():
                    yield f"{name}:{key}", value
    for page in PAGES:
        for number, block in enumerate(page.blocks("yaml"), 1):
            if "kind: CdcPipeline" in block:
                yield f"{page}:{number}", block
        for number, patch in enumerate(re.findall(r"""-p '({"spec".*?)'""", page.text), 1):
            yield f"{page}:patch-{number}", json.dumps(merged(shop, json.loads(patch)))


EXAMPLES = dict(examples())


def test_each_kind_of_place_is_searched() -> None:
    known = {"README.md:1", "deploy/examples/minimal.yaml", "deploy/sidecar.yaml:pipeline.yaml"}
    assert {*known, "docs/runbook.md:patch-1"} <= set(EXAMPLES)


@pytest.mark.parametrize("name", EXAMPLES)
def test_it_is_accepted(name: str, tmp_path: Path) -> None:
    file = tmp_path / "example.yaml"
    file.write_text(EXAMPLES[name])
    check = Worker(["check", "-f", file, "--requirements"], tmp_path / "check")
    check.succeeds()
    assert "For the DBA" in check.output
