"""The stand-in makes the same bytes as the recorded openGauss did."""

import struct

import pytest

from harness import captures, wire
from harness.standin import frames, login
from harness.standin.pgoutput import pack_tuples, parse_tuples

PASSWORD = "Example@123"


def recorded_login(connection: str) -> tuple[int, str, login.Challenge]:
    startup, request, answer, *_ = (
        m.body for m in captures.messages("login") if m.connection == connection
    )
    protocol, parameters = wire.parse_startup(startup)
    return protocol, parameters["user"], login.Challenge(request, answer)


def salted_like(recorded: login.Challenge, method: str, protocol: int) -> login.Challenge:
    salt_and_token = bytes.fromhex(recorded.request[8:80].decode())
    return login.salted_challenge(
        method, PASSWORD, protocol, salt_and_token[:32], salt_and_token[32:]
    )


@pytest.mark.parametrize("connection", ["md5", "md5, protocol 3.51"])
def test_md5_login(connection: str) -> None:
    _, user, recorded = recorded_login(connection)
    assert login.md5_challenge(user, PASSWORD, recorded.request[4:]) == recorded


@pytest.mark.parametrize("version", ["3.0", "3.51"])
@pytest.mark.parametrize("method", ["sha256", "sm3"])
def test_salted_login(method: str, version: str) -> None:
    protocol, _, recorded = recorded_login(f"{method}, protocol {version}")
    assert salted_like(recorded, method, protocol) == recorded


def test_the_rejected_proof_would_not_pass() -> None:
    protocol, _, recorded = recorded_login("sha256, wrong password")
    made = salted_like(recorded, "sha256", protocol)
    assert made.request == recorded.request
    assert made.answer != recorded.answer


def test_keepalives() -> None:
    keepalives = [f for f in captures.frames("feedback", "server") if f[:1] == b"k"]
    assert {frame[25] for frame in keepalives} == {0, 1}
    for recorded in keepalives:
        position, sent_at, reply, catching_up = struct.unpack_from("<Q8xq??", recorded, 1)
        made = frames.keepalive(position, sent_at, reply=reply, catching_up=catching_up)
        assert len(made) == len(recorded)
        assert made[:27] == recorded[:27]  # The rest is padding.


def test_status_updates() -> None:
    accepted, refused = captures.frames("feedback", "client")
    assert frames.Status.parse(accepted) == frames.Status(0x2AA9008, 0x2AA9008, reply=True)
    assert frames.Status.parse(accepted[:-1]) is None
    assert frames.Status.parse(refused) is None


@pytest.mark.parametrize("capture", ["pgoutput-dml", "pgoutput-storage", "types-a"])
def test_rows_survive_being_taken_apart(capture: str) -> None:
    rows = [message for message in captures.pgoutput(capture) if message[:1] in b"IUD"]
    assert rows
    assert [row[:5] + pack_tuples(parse_tuples(row)) for row in rows] == rows
