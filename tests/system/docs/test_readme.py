"""A newcomer who types what the README says gets what it promises."""

import os
import signal
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from harness.database import Database
from harness.kafka import Kafka
from harness.manual import README, Page
from harness.servers import ROOT
from harness.source import PostgresSource
from harness.worker import BIN_DIR, Worker

CHINESE = Page(ROOT / "README.zh-CN.md")
TOPIC = "default.shop.public.users"


def test_the_chinese_readme_has_the_same_commands_and_links() -> None:
    assert CHINESE.commands() == README.commands()
    assert CHINESE.blocks("yaml") == README.blocks("yaml")
    assert README.links()[0] == str(CHINESE)
    assert CHINESE.links() == [str(README), *README.links()[1:]]


@pytest.mark.slow
def test_the_demo_shows_the_changes() -> None:
    assert README.commands()[0] == "make demo"
    env = os.environ | {"VASTCDC_BIN_DIR": str(BIN_DIR)}
    shown = subprocess.check_output(["make", "demo"], cwd=ROOT, env=env, text=True)
    records = shown.partition("== Read back")[2]
    counts = [records.count(f'"type":"{kind}"') for kind in ("INSERT", "UPDATE", "DELETE")]
    assert counts == [3, 1, 1]


@pytest.fixture
def shop(source: PostgresSource, kafka: Kafka) -> Iterator[Database]:
    """The README's database, once its DBA has run the setup script."""
    db = source.create_database("shop")
    db.execute("CREATE ROLE cdc LOGIN REPLICATION PASSWORD 'change-me' IN ROLE admitted")
    source.remove_later("cdc")
    db.execute("GRANT CREATE ON DATABASE shop TO cdc")
    for table in ("users", "order_lines"):
        db.create_table(table)
        db.execute(f"ALTER TABLE {table} OWNER TO cdc")
    yield db
    # The names are fixed, and the broker can outlive this run.
    for topic in kafka.topics():
        if topic.startswith(("default.shop.", "vastcdc_default_shop_")):
            kafka.delete_topic(topic)


@pytest.mark.only(
    "postgres", reason="the README's names are fixed, so it needs a server of its own"
)
def test_the_commands_for_your_own_database(
    source: PostgresSource, shop: Database, kafka: Kafka, tmp_path: Path
) -> None:
    (manifest,) = README.blocks("yaml")
    for example, real in {
        "db.example.internal": source.endpoint.host,
        "port: 5432": f"port: {source.endpoint.port}",
        "kafka.example.internal:9092": kafka.address,
    }.items():
        manifest = manifest.replace(example, real, 1)
    (tmp_path / "shop.yaml").write_text(manifest)
    (tmp_path / "build").mkdir()
    (tmp_path / "build/bin").symlink_to(BIN_DIR.resolve())  # In place of `make deps all`.
    export, *commands = [line for line in README.commands() if not line.startswith("make ")]
    requirements, check, run, verify, drop = commands

    def enter(command: str) -> Worker:
        """The shell takes the program that Worker adds for its $0, and finds its own on PATH."""
        shell = ["env", f"--chdir={tmp_path}", "bash", "-c", f"{export}\nexec {command}"]
        folder = tmp_path / f"command-{commands.index(command)}"
        return Worker([], folder, {"XDG_STATE_HOME": str(tmp_path)}, shell)

    def output_of(command: str) -> str:
        process = enter(command)
        process.succeeds()
        return process.output

    shop.insert(1, table="users")
    assert 'CREATE ROLE "cdc"' in output_of(requirements)
    assert "Ready" in output_of(check)
    worker = enter(run)
    try:
        worker.wait_for("the copy", lambda: TOPIC in kafka.topics() and kafka.read(TOPIC))
        shop.insert(2, table="users")
        worker.wait_for("the change", lambda: len(kafka.read(TOPIC)) > 1)
        worker.send(signal.SIGINT)
        worker.succeeds()
    finally:
        worker.kill()
    assert sorted(record.key["id"] for record in kafka.read(TOPIC)) == ["1", "2"]
    shop.wait_until_slots_are_free()
    assert "public.users" in output_of(verify)
    output_of(drop)
    assert (shop.slots(), shop.publications()) == ([], [])
