"""`vastcdc import-canal --engine mysql`: the server, and where the stream begins."""

import json
import subprocess
from pathlib import Path
from typing import Any

import pytest
import yaml

from harness.servers import ROOT
from harness.wait import PATIENCE
from harness.worker import BIN_DIR

SAMPLES = ROOT / "tests/data/canal"
GTID = "3e11fa47-71ca-11e1-9e33-c80aa9429562:1-77"
TIME = {"time": "2024-03-01T08:00:00Z"}


def meta(*places: dict[str, object]) -> str:
    return json.dumps({"clientDatas": [{"cursor": {"postion": place}} for place in places]})


def run(
    folder: Path, settings: str = "", cursor: str | None = None, engine: str = "mysql"
) -> subprocess.CompletedProcess[str]:
    """`settings` are those under canal.instance, with spaces between them."""
    files = [SAMPLES / "canal.properties", folder / "instance.properties"]
    lines = "".join(f"canal.instance.{setting}\n" for setting in settings.split())
    files[1].write_text((SAMPLES / "shop/instance.properties").read_text() + lines)
    if cursor is not None:
        files.append(folder / "meta.dat")
        files[2].write_text(cursor)
    flags = ["--engine", engine, "--time-zone", "UTC"]
    command: list[str | Path] = [BIN_DIR / "vastcdc", "import-canal", *files, *flags]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)


def source_of(done: subprocess.CompletedProcess[str]) -> Any:
    assert done.returncode == 0, done.stderr
    assert "secret-of" not in done.stdout + done.stderr
    return yaml.safe_load(done.stdout)["spec"]["source"]


@pytest.mark.parametrize(
    ("address", "host", "port"),
    [("db:3307", "db", 3307), ("db", "db", 3306), ("[::1]:9", "::1", 9), ("", "REPLACE_ME", 3306)],
)
def test_the_server_is_canals(tmp_path: Path, address: str, host: str, port: int) -> None:
    done = run(tmp_path, f"master.address={address}")
    source = source_of(done)
    del source["password"]
    assert source == {"engine": "mysql", "host": host, "port": port, "user": "canal"}
    assert "begins at the end of the binlog" in done.stderr


@pytest.mark.parametrize(
    ("settings", "start"),
    [
        ("master.journal.name=b.1 master.position=5000000000", {"position": 5000000000}),
        ("master.journal.name=b.1", {"position": 4}),
        (f"master.journal.name=b.1 master.gtid={GTID}", {"position": 4}),
        (f"master.journal.name=b.1 master.gtid={GTID} gtidon=true", {"gtid": GTID}),
        ("master.journal.name=b.1 master.timestamp=1709280000999", TIME),
        ("master.timestamp=1709280000000", TIME),
    ],
)
def test_a_start_from_the_settings(tmp_path: Path, settings: str, start: dict[str, Any]) -> None:
    done = run(tmp_path, settings)
    assert source_of(done)["startAt"] == start | ({"file": "b.1"} if "position" in start else {})
    assert "is sent again" in done.stderr


@pytest.mark.parametrize(
    "cursor",
    [
        meta(
            {"journalName": "b.1000000", "position": 5},
            {"journalName": "b.999999", "position": 70, "gtid": None},
            {"journalName": "b.999999", "position": 600},
        ),
        json.dumps({"postion": {"journalName": "b.999999", "position": 70, "gtid": ""}}),
    ],
    ids=["clients", "zookeeper"],
)
def test_the_earliest_cursor_overrides_the_settings(tmp_path: Path, cursor: str) -> None:
    done = run(tmp_path, f"master.gtid={GTID} gtidon=true", cursor)
    assert source_of(done)["startAt"] == {"file": "b.999999", "position": 70}
    assert "meta.dat" not in done.stderr


@pytest.mark.parametrize(
    ("settings", "cursor", "engine", "text"),
    [
        ("", "", "mysql", "not a whole meta.dat"),
        ("", meta({"position": "x"}), "mysql", "not a whole meta.dat"),
        ("", '{"clientDatas": [{}]}', "mysql", "has no cursor"),
        ("", meta({}), "mysql", "names no place"),
        ("", meta({"journalName": "b.1"}), "postgres", "--engine mysql"),
        ("master.position=4#", None, "mysql", "must be a number"),
    ],
)
def test_a_doubtful_start_makes_no_manifest(
    tmp_path: Path, settings: str, cursor: str | None, engine: str, text: str
) -> None:
    done = run(tmp_path, settings, cursor, engine)
    assert (done.returncode, done.stdout) == (2, "")
    assert text in done.stderr
