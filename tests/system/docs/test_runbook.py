"""The runbook has one entry for each reason and each alert, and no other."""

import re
from collections import Counter

import yaml

from harness.database import Database
from harness.manual import Page
from harness.marks import ANY_DIALECT
from harness.monitoring import FILES, alerts
from harness.servers import ROOT

RUNBOOK = Page(ROOT / "docs/runbook.md")
SOURCES = "\n".join(
    file.read_text()
    for folder in ("common", "worker", "operator")
    for pattern in ("*.h", "*.cc")
    for file in (ROOT / folder).rglob(pattern)
)
RECOVERIES = dict(re.findall(r'\bCause k\w+\{\s*"(\w+)",\s*Recovery::(\w+)', SOURCES))
# How the sources write the reasons that have no Cause.
OTHER_REASONS = [
    r'State::k\w+,\s*"([A-Z]\w+)"',  # The operator's verdicts.
    r'Severity::k\w+,\s*"(\w+)"',  # Events.
    r'"(?:True|False|Unknown)",\s*"([A-Z][a-z]\w+)"',  # Conditions.
    r'"([A-Z][a-z0-9]+[A-Z]\w*): ',  # Lines of the log.
    r'(?:outcome\.reason|kTableRepaired) = "(\w+)"',  # The ends of a resync.
]
OPENING = re.compile(r"\*\*(Retries|Stops|Warns|Normal); (WAL grows|data at risk|no risk)\.\*\* \S")


def entries() -> list[tuple[str, str]]:
    """Names, each with the first line of its entry. A heading with a plain space is no entry."""
    found = re.findall(r"^### (\w+(?:, \w+)*)\n(.*)", RUNBOOK.prose, re.MULTILINE)
    return [(name, line) for heading, line in found for name in heading.split(", ")]


def test_each_reason_and_alert_has_one_entry() -> None:
    others = {reason for form in OTHER_REASONS for reason in re.findall(form, SOURCES)}
    wanted = Counter({*RECOVERIES, *others, *alerts()})
    written = Counter(name for name, _ in entries())
    missing, surplus = sorted(wanted - written), sorted(written - wanted)
    assert not missing, f"the runbook needs entries for {missing}"
    assert not surplus, f"the entries for {surplus} are for nothing, or are there twice"


def test_each_entry_says_whether_it_passes_and_what_is_at_risk() -> None:
    for name, line in entries():
        opening = OPENING.match(line)
        assert opening, name
        if name in RECOVERIES:
            retried = opening[1] in ("Retries", "Normal")
            assert retried == (RECOVERIES[name] == "kRetry"), name


def test_each_alert_names_its_entry() -> None:
    (group,) = yaml.safe_load((FILES / "alerts.yaml").read_text())["groups"]
    for rule in group["rules"]:
        assert rule["annotations"]["runbook"] == f"{RUNBOOK}#{rule['alert'].lower()}"
        assert rule["alert"].lower() in RUNBOOK.anchors()


@ANY_DIALECT
def test_its_queries_run(db: Database) -> None:
    db.create_slot(db.name)
    other_server = "-- PostgreSQL" if db.is_opengauss else "-- VastBase"
    blocks = [block for block in RUNBOOK.blocks("sql") if not block.startswith(other_server)]
    rows = [row for block in blocks for query in block.split(";")[:-1] for row in db.rows(query)]
    assert (db.name, False) in [row[:2] for row in rows]
