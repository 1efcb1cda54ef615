"""`vastcdc import-canal`, from Canal's files to records in Kafka."""

import os
import subprocess
from pathlib import Path

import pytest
import yaml

from harness.copies import fill
from harness.database import Database
from harness.marks import ANY_DIALECT
from harness.pipeline import Pipeline
from harness.servers import ROOT
from harness.wait import PATIENCE
from harness.worker import BIN_DIR

SERVER = ROOT / "tests/data/canal/canal.properties"
INSTANCE = ROOT / "tests/data/canal/shop/instance.properties"


def import_canal(
    *arguments: str | Path, stdin: int = subprocess.DEVNULL
) -> subprocess.CompletedProcess[str]:
    command = [BIN_DIR / "vastcdc", "import-canal", *arguments]
    return subprocess.run(command, stdin=stdin, capture_output=True, text=True, timeout=PATIENCE)


@ANY_DIALECT
def test_the_manifest_streams_as_canal_did(
    db: Database, pipeline: Pipeline, tmp_path: Path
) -> None:
    instance = tmp_path / "instance.properties"
    text = INSTANCE.read_text().replace("opic=shop", f"opic={pipeline.name}")
    instance.write_bytes(("# 订单\n" + text).replace("\n", "\r\n").encode("gbk"))
    done = import_canal(SERVER, instance, "--time-zone", "Asia/Shanghai")
    assert done.returncode == 0, done.stderr
    assert "secret-of" not in done.stdout + done.stderr
    spec = yaml.safe_load(done.stdout)["spec"]
    assert (spec["kafka"]["canal"]["ddl"], spec["snapshot"]["repair"]) == (True, [])
    del spec["source"]
    pipeline.configure(spec | {"kafka.brokers": [pipeline.kafka.address]})

    db.execute("CREATE SCHEMA shop")
    for table in ("log_new", "log_old", "other"):
        db.create_table(f"shop.{table}")
        fill(db, 1, f"shop.{table}")
    db.create_table("shop.orders", "id int PRIMARY KEY, user_id int, at timestamptz")
    db.create_table("shop.users", 'id int PRIMARY KEY, "password" text, salt text')
    pipeline.run_once()
    for table in ("log_new", "log_old", "other"):
        db.insert(1001, table=f"shop.{table}")
    db.execute("INSERT INTO shop.users VALUES (1002, 'p', 's')")
    db.execute("INSERT INTO shop.orders VALUES (7, 1002, '2024-03-01 08:00+00')")
    pipeline.run_once()
    assert [(r.row, r.key, r.partition) for r in pipeline.kafka.read(pipeline.name)] == [
        ({"id": "1002"}, None, 1),
        ({"id": "7", "user_id": "1002", "at": "2024-03-01 16:00:00"}, None, 1),
    ]
    logs = pipeline.kafka.read(f"{pipeline.name}_logs")
    assert [(r.value["table"], r.row["id"], r.partition) for r in logs] == [("log_new", "1001", 0)]


@ANY_DIALECT
def test_several_instances_stream_from_one_slot(
    db: Database, pipeline: Pipeline, tmp_path: Path
) -> None:
    own_lines = {
        "shop": "",
        "partner_a": """
            canal.instance.filter.regex=shop.users,shop.log_old
            canal.instance.filter.black.regex=
            canal.instance.filter.field=shop.users:id/salt
            canal.mq.partitionHash=
            canal.mq.partition=2""",
    }
    for name, lines in own_lines.items():
        (tmp_path / name).mkdir()
        text = INSTANCE.read_text().replace("opic=shop", f"opic={pipeline.name}-{name}")
        (tmp_path / name / INSTANCE.name).write_text(text + lines)
    instances = [tmp_path / name / INSTANCE.name for name in own_lines]
    done = import_canal(SERVER, *instances, "--time-zone", "UTC")
    assert done.returncode == 0, done.stderr
    spec = yaml.safe_load(done.stdout)["spec"]
    assert [one["name"] for one in spec["subscriptions"]] == ["shop", "partner-a"]
    del spec["source"]
    pipeline.configure(spec | {"kafka.brokers": [pipeline.kafka.address]})

    db.execute("CREATE SCHEMA shop")
    for table in ("orders", "log_new", "log_old"):
        db.create_table(f"shop.{table}", "id int PRIMARY KEY, user_id int")
    db.create_table("shop.users", 'id int PRIMARY KEY, "password" text, salt text')
    pipeline.run_once()
    db.execute(
        "INSERT INTO shop.log_new VALUES (1)",
        "INSERT INTO shop.log_old VALUES (2)",
        "INSERT INTO shop.users VALUES (1002, 'p', 's')",
    )
    pipeline.run_once()
    sent = {
        topic: [(r.row, r.partition) for r in pipeline.kafka.read(f"{pipeline.name}-{topic}")]
        for topic in ("shop", "shop_logs", "partner_a", "partner_a_logs")
    }
    assert sent == {
        "shop": [({"id": "1002"}, 1)],
        "shop_logs": [({"id": "1", "user_id": None}, 5)],
        "partner_a": [({"id": "1002", "salt": "s"}, 2)],
        "partner_a_logs": [({"id": "2", "user_id": None}, 2)],
    }
    assert (len(db.slots()), pipeline.topics()) == (1, set())


def test_a_terminal_is_asked_until_it_names_a_zone() -> None:
    keyboard, terminal = os.openpty()
    try:
        os.write(keyboard, b"Beijing\n+08:00\n")
        done = import_canal(SERVER, INSTANCE, stdin=terminal)
    finally:
        os.close(keyboard)
        os.close(terminal)
    assert done.stderr.count("The time zone of Canal's JVM") == 2
    assert yaml.safe_load(done.stdout)["spec"]["timeZone"] == "+08:00"


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ([SERVER, INSTANCE], "--time-zone"),
        ([SERVER, INSTANCE, "--time-zone", "Mars/Olympus"], "UnknownTimeZone"),
        ([SERVER, "missing.properties"], "there is no file missing.properties"),
        ([SERVER.parent], "CanalFileUnusable"),
        (["/dev/zero"], "CanalFileUnusable"),
    ],
)
def test_bad_usage_prints_no_manifest(arguments: list[str | Path], text: str) -> None:
    done = import_canal(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert text in done.stderr


def test_the_name_is_the_instances_folder_also_from_within(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(INSTANCE.parent)
    done = import_canal(INSTANCE.name, "--time-zone", "UTC")
    assert yaml.safe_load(done.stdout)["metadata"]["name"] == "shop", done.stderr
