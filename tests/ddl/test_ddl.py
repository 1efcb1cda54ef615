"""The topics come to equal the tables, whatever DDL there is."""

import os
from collections.abc import Callable
from contextlib import ExitStack, closing

import pytest

from ddl.checker import find_differences, read_messages
from ddl.messages import FORMATS
from ddl.mirror import Mirror
from ddl.run import ROUND, Run
from harness.database import Database
from harness.marks import ANY_DIALECT
from harness.pipeline import Pipeline
from harness.source_plugins import has_plugin

SEEDS = [int(seed) for seed in os.environ.get("DDL_SEEDS", "0 1 2 3 4 5").split()]
STATEMENTS = int(os.environ.get("DDL_STATEMENTS", "40"))

pytestmark = [ANY_DIALECT, pytest.mark.timeout(600 + 5 * STATEMENTS)]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_topics_come_to_equal_the_tables(
    seed: int,
    db: Database,
    pipeline: Pipeline,
    request: pytest.FixtureRequest,
    record_property: Callable[[str, object], None],
) -> None:
    """Any 24 seeds in a row have each format with each kind of plugin and of delivery."""
    name = list(FORMATS)[seed % len(FORMATS)]
    format_, mirrors = FORMATS[name], name == "canal-ddl"
    other_plugin = "mppdb_decoding" if db.is_opengauss else "wal2json"
    without_publication = (seed + seed // 6) % 2 == 1 and has_plugin(db, other_plugin)
    # A mirror cannot run DDL twice.
    at_least_once = (seed // 12 + seed // 2) % 2 == 1 and not mirrors
    plugin = other_plugin if without_publication else "pgoutput"
    delivery = "AtLeastOnce" if at_least_once else "ExactlyOnce"
    pipeline.configure(
        format_.fields
        | {
            "tables.include": ["public.t*"],
            "snapshot.mode": None,
            "source.plugin": plugin,
            "kafka.delivery": delivery,
        }
    )
    if format_.one_topic:
        pipeline.configure({"kafka.topic": pipeline.topic("all")})
    with ExitStack() as stack:
        port = request.getfixturevalue("mariadb").port if mirrors else None
        mirror = port and stack.enter_context(closing(Mirror(port, pipeline.name)))

        def differences() -> list[str]:
            messages = read_messages(pipeline, format_)
            if found := find_differences(db, messages, format_):
                return found
            if mirror:
                mirror.follow(messages)
            return mirror.find_differences(db) if mirror else []

        run = Run(seed, pipeline, keeps_topics=mirrors)
        while (left := STATEMENTS - run.done.total()) > 0:
            run.play_round(min(left, ROUND))
            if found := run.settle(differences):
                report = pipeline.folder / "messages.txt"
                report.write_text("".join(f"{m}\n" for m in read_messages(pipeline, format_)))
                pytest.fail("\n".join([*found, f"{report} has the messages."]))
    record_property(
        f"{name}, {plugin}, {delivery}",
        f"{run.done.total()} DDL of {len(+run.done)} kinds, {run.faults.total()} faults",
    )
