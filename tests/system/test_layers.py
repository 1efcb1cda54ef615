"""The sources obey the include rules of docs/architecture.md#layers."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import pytest

from harness.servers import ROOT

SOURCES = {
    str(file.relative_to(ROOT)): file.read_text()
    for folder in ("common", "worker", "operator")
    for file in (ROOT / folder).rglob("*")
    if file.suffix in (".h", ".cc")
}

# Each pattern matches the start of a path. A library's header is written as in `<poll.h>`.
OURS = r"(?!<)"
MODEL = r"common/(base|spec|state)/|worker/model/"
INTERFACES = (
    r"worker/(source/\w+|format/(format|causes)|sink/(sink|record_sink|sink_reader|side_topics|causes))\.h"
    r"|common/db/(?!open_admin)\w+\.h"
)
POSTGRES = r".*/postgres/"
CONCRETE_SOURCE = r"(worker/source|common/db|common/base)/\w+/"
CONCRETE_FORMAT = r"worker/format/\w+/"
CONCRETE_SINK = r"worker/sink/\w+/"
STANDARD_WITHOUT_IO = r"<(?!cstdio|filesystem|fstream|iostream|thread)\w+>"
# The formats that copy a PostgreSQL tool have its LSNs in their source fields.
WITH_LSN = rf"{POSTGRES}|common/state/migrate_v1\.cc|worker/format/(debezium|wal2json)/"


def other_than(*patterns: str) -> str:
    return f"(?!{'|'.join(patterns)})"


@dataclass(frozen=True)
class Rule:
    files: str
    forbidden: str
    example: tuple[str, str]  # A file and a header that break it.

    def violations(self, sources: Mapping[str, str]) -> list[tuple[str, str]]:
        return [
            (file, header)
            for file, text in sources.items()
            if re.match(self.files, file)
            for header in includes(text)
            if re.match(self.forbidden, header)
        ]


def includes(text: str) -> list[str]:
    found = re.findall(r'^\s*#\s*include\s*("[^"]+"|<[^>]+>)', text, re.MULTILINE)
    return [header.strip('"') for header in found]


RULES = {
    "headers are named from the root, so that the other rules see them": Rule(
        r".",
        rf"<(common|worker|operator|tests)/|.*\.\./|{OURS}(?!common/|worker/|operator/|crd\.inc)",
        ("worker/pipeline/a.cc", "../sink/kafka/producer.h"),
    ),
    "common uses neither program": Rule(
        r"common/", r"worker/|operator/", ("common/db/a.cc", "worker/model/batch.h")
    ),
    "the worker does not use the operator": Rule(
        r"worker/", r"operator/", ("worker/status/a.cc", "operator/options.h")
    ),
    "the operator does not use the worker": Rule(
        r"operator/", r"worker/", ("operator/runtime/a.cc", "worker/model/batch.h")
    ),
    "base uses nothing else": Rule(
        r"common/base/",
        OURS + other_than(r"common/base/"),
        ("common/base/a.cc", "common/spec/pipeline.h"),
    ),
    "spec and state use only base and each other": Rule(
        r"common/(spec|state)/",
        OURS + other_than(r"common/(base|spec|state)/", r"crd\.inc"),
        ("common/state/a.h", "common/kube/encoding.h"),
    ),
    "the model uses only base, spec and state": Rule(
        r"worker/model/", OURS + other_than(MODEL), ("worker/model/a.h", "worker/source/source.h")
    ),
    "interfaces and subscriptions use no implementation": Rule(
        rf"{INTERFACES}|worker/subscription/",
        OURS + other_than(MODEL, INTERFACES, r"worker/subscription/"),
        ("worker/sink/sink.h", "worker/sink/encoding_sink.h"),
    ),
    "sources, formats and sinks do not use what drives them": Rule(
        r"worker/(source|format|sink)/",
        r"worker/(snapshot|verify|pipeline|check|cli)/",
        ("worker/sink/kafka/a.cc", "worker/pipeline/context.h"),
    ),
    "snapshot and pipeline see only interfaces": Rule(
        r"worker/(snapshot|pipeline)/",
        other_than(INTERFACES) + r"(worker/(source|format|sink|verify|cli)/|common/db/|<lib)",
        ("worker/snapshot/a.cc", "worker/format/buffer.h"),
    ),
    "formats do not see sources": Rule(
        r"worker/format/",
        r"worker/source/|common/db/",
        ("worker/format/canal/a.cc", "worker/source/source.h"),
    ),
    "sources do not see formats": Rule(
        r"worker/source/|common/db/",
        r"worker/format/",
        ("worker/source/postgres/a.cc", "worker/format/format.h"),
    ),
    # Besides log lines, and the model's spool, which moves a large transaction to a file.
    "decoding does no I/O": Rule(
        r".*/decoding/",
        other_than(
            r".*/decoding/",
            r"common/base/(base64|bytes|clock|error|latest|log|table_name|text|\w+/\w+)\.h",
            r"common/(spec|state)/|worker/model/",
            r"common/db/(causes|transcoder|postgres/names|postgres/offsets)\.h",
            r"worker/source/causes\.h",
            r"<(simdjson|zlib|zstd|arpa/inet)\.h>|<fmt/",
            STANDARD_WITHOUT_IO,
        ),
        ("worker/source/postgres/decoding/a.cc", "<unistd.h>"),
    ),
    # The operator has no `cli`, so both programs choose their SourceAdmin in one place.
    "only cli names a concrete source": Rule(
        other_than(
            CONCRETE_SOURCE,
            r"worker/cli/",
            r"common/db/open_admin\.",
            r"operator/source/source_jobs\.h",
        ),
        other_than(r"common/base/postgres/lsn\.h") + CONCRETE_SOURCE,
        ("worker/verify/a.cc", "common/db/postgres/admin/slot.h"),
    ),
    "only cli names a concrete format": Rule(
        other_than(CONCRETE_FORMAT, r"worker/cli/"),
        CONCRETE_FORMAT,
        ("worker/sink/a.cc", "worker/format/canal/canal_format.h"),
    ),
    "only cli names a concrete sink": Rule(
        other_than(CONCRETE_SINK, r"worker/cli/"),
        CONCRETE_SINK,
        ("worker/check/a.cc", "worker/sink/kafka/producer.h"),
    ),
    "only PostgreSQL, the migration and source fields include Lsn": Rule(
        other_than(WITH_LSN), r".*/lsn\.h", ("worker/model/a.h", "common/base/postgres/lsn.h")
    ),
}

# An attempt joins a Format and a RecordSink, of which EncodingSink knows only the interfaces.
EXCEPTIONS = {("worker/pipeline/attempt.cc", "worker/sink/encoding_sink.h")}

EACH_RULE = pytest.mark.parametrize("rule", RULES.values(), ids=list(RULES))


@EACH_RULE
def test_the_sources_obey(rule: Rule) -> None:
    assert any(re.match(rule.files, file) for file in SOURCES), "the rule covers no file"
    assert set(rule.violations(SOURCES)) - EXCEPTIONS == set()


@EACH_RULE
def test_a_violation_is_found(rule: Rule) -> None:
    file, header = rule.example
    written = header if header.startswith("<") else f'"{header}"'
    text = f'#include <string>\n\n#include "common/base/error.h"\n#include {written}\n'
    assert rule.violations({file: text}) == [rule.example]


def test_each_exception_is_needed() -> None:
    assert EXCEPTIONS.issubset(pair for rule in RULES.values() for pair in rule.violations(SOURCES))


def test_lsn_stays_with_postgres() -> None:
    users = [file for file, text in SOURCES.items() if re.search(r"\bLsn\b", text)]
    assert "common/base/postgres/lsn.h" in users
    assert [file for file in users if not re.match(WITH_LSN, file)] == []
