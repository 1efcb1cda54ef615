"""What the manual points to exists, and what is generated is current."""

import re
import subprocess
import sys
from collections import Counter
from typing import Any

import pytest
import yaml

from harness.manual import PAGES, README, Page
from harness.servers import ROOT

EACH_PAGE = pytest.mark.parametrize("page", PAGES, ids=str)


def leads_somewhere(page: Page, link: str) -> bool:
    file, _, anchor = link.partition("#")
    target = page.path.parent / file if file else page.path
    return target.exists() and (not anchor or anchor in Page(target).anchors())


@EACH_PAGE
def test_links_and_anchors_exist(page: Page) -> None:
    relative = [link for link in page.links() if "://" not in link]
    assert [link for link in relative if not leads_somewhere(page, link)] == []


@EACH_PAGE
def test_each_heading_has_its_own_anchor(page: Page) -> None:
    assert [anchor for anchor, count in Counter(page.anchors()).items() if count > 1] == []


def test_the_pages_that_the_code_names_exist() -> None:
    folders = ("common", "worker", "operator", "crds", "helm", "deploy", "scripts", "tests")
    files = [file for folder in folders for file in (ROOT / folder).rglob("*")]
    named = {
        link.decode()
        for file in [ROOT / "Makefile", *files]
        if file.is_file() and file.suffix != ".pyc"
        for link in re.findall(rb"\bdocs/[\w/-]+\.md(?:#[\w-]+)?", file.read_bytes())
    }
    assert "docs/runbook.md#vastcdcgap" in named
    assert [link for link in named if not leads_somewhere(README, link)] == []


@EACH_PAGE
def test_source_paths_exist(page: Page) -> None:
    path = re.compile(r"(?:common|worker|operator|tests|crds|scripts)/[\w./-]+")
    named = [span for span in page.code_spans() if path.fullmatch(span)]
    assert [span for span in named if not (ROOT / span).exists()] == []


def has_field(schema: dict[str, Any], path: str) -> bool:
    for name in path.split("."):
        fields = schema.get("items", schema).get("properties", {})
        if name not in fields:
            return False
        schema = fields[name]
    return True


@EACH_PAGE
def test_manifest_fields_exist(page: Page) -> None:
    (version,) = yaml.safe_load((ROOT / "crds/cdcpipelines.yaml").read_text())["spec"]["versions"]
    resource = version["schema"]["openAPIV3Schema"]
    field = re.compile(r"((?:source|tables|snapshot|kafka|checkpoint|status)(?:\.\w+)+)(?:: .*)?")
    named = {found[1] for span in page.code_spans() if (found := field.fullmatch(span))}
    if str(page) == "docs/formats.md":  # A Debezium message has a `source` too.
        named -= {"source.snapshot", "source.version", "source.sequence", "source.origin"}
    paths = {name if name.startswith("status.") else f"spec.{name}" for name in named}
    assert [path for path in paths if not has_field(resource, path)] == []


@EACH_PAGE
def test_make_targets_exist(page: Page) -> None:
    targets = set(re.findall(r"^([\w-]+):(?!=)", (ROOT / "Makefile").read_text(), re.MULTILINE))
    code = "\n".join([*page.commands(), *page.code_spans()])
    named = " ".join(re.findall(r"\bmake((?: [a-z][\w-]*)+)", code)).split()
    assert set(named) - targets == set()


def test_the_readme_lists_every_page() -> None:
    pages = {str(page) for page in PAGES if page.path.is_relative_to(ROOT / "docs")}
    assert pages - set(README.links()) == set()


def test_the_architecture_lists_the_folders() -> None:
    text = Page(ROOT / "docs/architecture.md").text
    listed = re.findall(r"^\| `((?:common|worker)/\w+)` \|", text, re.MULTILINE)
    folders = [*ROOT.glob("common/*/"), *ROOT.glob("worker/*/")]
    assert set(listed) == {str(folder.relative_to(ROOT)) for folder in folders}


def test_the_manual_lists_the_fuzz_targets() -> None:
    section = Page(ROOT / "docs/contributing.md").text.split("### Fuzzing")[1].split("###")[0]
    listed = re.findall(r"`([\w-]+)`", " ".join(re.findall(r"^\| [^|]+", section, re.MULTILINE)))
    targets = re.findall(r'\{"([\w-]+)", \w+\}', (ROOT / "tests/fuzz/entry.cc").read_text())
    assert "frames" in targets
    assert set(listed) == set(targets)


def test_the_reference_is_current() -> None:
    fresh = subprocess.check_output([sys.executable, ROOT / "scripts/reference.py"], text=True)
    assert Page(ROOT / "docs/reference.md").text == fresh, "run `make docs`"
