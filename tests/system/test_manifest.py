"""A wrong manifest or command line is refused before any server is contacted."""

import select
import socket
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pytest

from harness.pipeline import Manifest
from harness.source import Endpoint
from harness.worker import Worker


@pytest.fixture
def manifest(tmp_path: Path, delivery: str) -> Iterator[Manifest]:
    """Its database and its broker are a socket that nobody may connect to."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        host, port = server.getsockname()
        endpoint = Endpoint(host, port, "cdc", "secret")
        with closing(Manifest(tmp_path, endpoint, "shop", f"{host}:{port}", delivery)) as made:
            yield made
        assert select.select([server], [], [], 0)[0] == [], "a server was contacted"
        assert list(made.state_dir.iterdir()) == []


def refusal(manifest: Manifest, command: str = "run") -> str:
    worker = manifest.spawn(command=command)
    assert worker.wait() == 2, worker.log
    assert worker.output == ""
    return worker.log


def place_of(manifest: Manifest, text: str) -> str:
    lines = manifest.file.read_text().splitlines()
    (number,) = (number for number, line in enumerate(lines, 1) if text in line)
    return f"{manifest.file}:{number}"


@pytest.mark.parametrize("command", ["run", "drop"])
def test_a_misspelt_field(manifest: Manifest, command: str) -> None:
    manifest.file.write_text(manifest.file.read_text().replace("password:", "pasword:"))
    log = refusal(manifest, command)
    assert f"{place_of(manifest, 'pasword')}: spec.source.pasword: " in log
    assert 'Did you mean "password"?' in log


@pytest.mark.parametrize(
    ("field", "value", "hint"),
    [
        ("source.port", "fivethousand", ""),
        ("source.port", 70000, "65535"),
        ("tables.replicaIdentity", "SetFul", "SetFull"),
        ("checkpoint.interval", "soon", ""),
        ("kafka.topic", "{tabel}", ""),
        ("kafka.properties.plugin", "library.so", ""),
    ],
)
def test_a_wrong_value(manifest: Manifest, field: str, value: object, hint: str) -> None:
    manifest.configure({field: value})
    log = refusal(manifest)
    assert f"{place_of(manifest, str(value))}: spec.{field}: " in log
    assert hint in log


def test_a_missing_field(manifest: Manifest) -> None:
    manifest.configure({"source.database": None})
    log = refusal(manifest)
    assert f"{manifest.file}:" in log
    assert "spec.source" in log
    assert "database" in log.partition("spec.source")[2]


@pytest.mark.parametrize(
    "text", ["", "spec: [unclosed", "- a list", "\0\1\2", "apiVersion: v1\nkind: ConfigMap\n"]
)
def test_a_file_that_is_no_manifest(manifest: Manifest, text: str) -> None:
    manifest.file.write_text(text)
    log = refusal(manifest)
    assert "InvalidManifest" in log
    assert str(manifest.file) in log


def test_a_missing_file(manifest: Manifest) -> None:
    manifest.file.unlink()
    assert str(manifest.file) in refusal(manifest)


@pytest.mark.parametrize(
    "reference",
    [{"secretKeyRef": {"name": "db", "key": "absent"}}, {"env": "absent"}, {"file": "absent"}],
    ids=["secretKeyRef", "env", "file"],
)
def test_a_missing_secret(manifest: Manifest, reference: dict[str, object]) -> None:
    manifest.configure({"source.password": reference})
    assert "absent" in manifest.spawn().fails_with("SecretUnreadable", status=2)


def test_an_unknown_time_zone(manifest: Manifest) -> None:
    manifest.configure({"timeZone": "Asia/Atlantis"})
    assert "Asia/Atlantis" in manifest.spawn().fails_with("UnknownTimeZone", status=2)


@pytest.mark.parametrize("arguments", [[], ["run"], ["walk"], ["run", "-f", "a.yaml", "--fast"]])
def test_bad_usage(tmp_path: Path, arguments: list[str]) -> None:
    worker = Worker(arguments, tmp_path / "run")
    assert worker.wait() == 2
    assert "--help" in worker.log
