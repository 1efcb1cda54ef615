"""The stand-in behaves as the recorded openGauss did."""

import itertools
import time
from collections.abc import Iterator

import psycopg
import pytest

from harness import captures, wire
from harness.database import Database
from harness.source import StandInSource
from harness.standin.client import Client
from harness.wait import wait_for

pytestmark = pytest.mark.only("standin", reason="a test of the stand-in itself")

START = "START_REPLICATION SLOT rec LOGICAL 0/0 (proto_version '1', publication_names 'pub'{})"


def recorded_error(capture: str, words: str) -> tuple[str, ...]:
    errors = (wire.error_fields(m.body) for m in captures.messages(capture) if m.kind == b"E")
    return essence(next(error for error in errors if words in error["M"]))


def essence(error: dict[str, str]) -> tuple[str, ...]:
    return error["S"], error["C"], error["M"]


def replication_client(source: StandInSource, db: Database) -> Client:
    role = source.login("md5")
    client = Client(role.host, source.standin.replication_port)
    client.start_up(user=role.user, database=db.name, replication="database")
    client.answer_md5(role.user, role.password)
    assert (b"S", b"server_version\x009.2.4\0") in client.read_until(b"Z")
    return client


@pytest.fixture
def client(source: StandInSource, db: Database) -> Iterator[Client]:
    db.execute("CREATE PUBLICATION pub FOR ALL TABLES")
    db.create_slot("rec")
    with replication_client(source, db) as made:
        yield made


def start(client: Client) -> None:
    client.command(START.format(""))
    assert client.read()[0] == b"W"


def pgoutput(client: Client) -> Iterator[bytes]:
    while True:
        frame = client.read_until(b"d")[-1][1]
        if frame[:1] == b"w":
            yield frame[wire.XLOG_HEADER :]


def status(flush: int) -> bytes:
    recorded = captures.frames("feedback", "client")[0]
    return recorded[:17] + flush.to_bytes(8, "little") + recorded[25:]


def test_the_recorded_statements_give_the_recorded_rows(client: Client, db: Database) -> None:
    def without_oids(stream: Iterator[bytes]) -> list[bytes]:
        # The recording goes on to an unchanged TOAST value, which PostgreSQL cannot supply.
        compared = itertools.takewhile(lambda message: b"toast2" not in message, stream)
        return [m[:1] + m[5:] for m in compared if m[:1] in b"IUD"]

    for statement in captures.statements("pgoutput-dml"):
        if "unpublished" not in statement and "PUBLICATION" not in statement:
            db.execute(statement)
    start(client)
    recorded = without_oids(iter(captures.pgoutput("pgoutput-dml")))
    assert {message[:2] for message in recorded} >= {b"IN", b"UK", b"UO", b"DK"}
    assert without_oids(pgoutput(client)) == recorded


def test_a_transaction_has_the_messages_of_opengauss(client: Client, db: Database) -> None:
    db.create_table()
    db.insert(1)
    xid = int(db.value("SELECT xmin::text FROM t"))
    start(client)
    db.insert(2)  # More to read, as only servers before version 15 send empty transactions.
    seen = list(itertools.islice(pgoutput(client), 9))
    kinds = b"".join(message[:1] for message in seen)
    assert b"BBLRIC" in kinds
    assert kinds.count(b"CS") == 1
    begin = seen[kinds.index(b"BBL")]
    assert len(begin) == len(captures.pgoutput("pgoutput-dml")[0])
    assert int.from_bytes(begin[17:]) == xid


def test_a_keepalive_with_the_position_of_the_slot_comes_first(
    client: Client, db: Database
) -> None:
    start(client)
    first, recorded = client.read()[1], captures.frames("feedback", "server")[0]
    assert (first[:1], len(first), first[25:27]) == (b"k", len(recorded), recorded[25:27])
    assert int.from_bytes(first[1:9], "little") == db.slot().confirmed


def test_flush_moves_the_slot_and_only_forwards(client: Client, db: Database) -> None:
    db.create_table()
    before, after = db.slot().confirmed, db.wal_position()
    start(client)
    client.send(b"d", status(after))
    wait_for("the slot to move", lambda: db.slot().confirmed == after)
    client.send(b"d", status(before))
    client.send(b"c")
    assert {kind for kind, _ in client.read_until(b"")} == {b"d", b""}  # CopyDone gets no answer.
    db.wait_until_slots_are_free()
    assert db.slot().confirmed == after


def test_the_status_update_of_postgresql_is_refused(client: Client) -> None:
    start(client)
    client.send(b"d", captures.frames("feedback", "client")[1])
    assert essence(client.read_error()) == recorded_error("feedback", "insufficient data")
    assert client.read() == (b"", b"")


def test_an_option_of_postgresql_is_refused_inside_the_stream(client: Client) -> None:
    client.command(START.format(", messages 'true'"))
    assert client.read()[0] == b"W"
    assert essence(client.read_error()) == recorded_error("feedback", "unrecognized")


def test_a_slot_command_of_postgresql_is_refused(client: Client) -> None:
    client.command("CREATE_REPLICATION_SLOT other LOGICAL pgoutput NOEXPORT_SNAPSHOT")
    assert client.read_error()["C"] == "42601"


def test_a_missing_slot_is_fatal(client: Client, db: Database) -> None:
    db.drop_slots()
    client.command(START.format(""))
    assert essence(client.read_error()) == recorded_error("feedback", 'slot "rec" does not exist')


def test_a_silent_client_is_asked_once_and_dropped_without_a_word(
    source: StandInSource, db: Database
) -> None:
    db.execute("CREATE PUBLICATION pub")
    db.create_slot("rec")
    source.standin.rules.timeout = 2
    with replication_client(source, db) as client:
        began = time.monotonic()
        start(client)
        *frames, _ = client.read_until(b"")
    assert time.monotonic() - began >= 2
    assert {(kind, body[:1]) for kind, body in frames} == {(b"d", b"k")}
    assert sum(body[25] for _, body in frames) == 1


def test_a_client_that_is_silent_between_commands_is_dropped(
    source: StandInSource, db: Database
) -> None:
    source.standin.rules.timeout = 0.5
    with replication_client(source, db) as client:
        assert client.read() == (b"", b"")


def test_each_port_serves_one_kind_of_connection(source: StandInSource) -> None:
    standin = source.standin
    with Client(standin.host, standin.port) as client:
        client.start_up(user="postgres", replication="database")
        assert "should connect HA port" in client.read_error()["M"]
    with Client(standin.host, standin.replication_port) as client:
        client.start_up(user="postgres")
        assert "not for the gsql client" in client.read_error()["M"]


def test_ten_wrong_passwords_lock_an_account(source: StandInSource) -> None:
    role = source.login("md5")

    def attempt(password: str) -> dict[str, str]:
        with Client(role.host, role.port) as client:
            client.start_up(user=role.user)
            client.answer_md5(role.user, password)
            return client.read_error()

    for _ in range(10):
        assert essence(attempt("wrong")) == recorded_error("login", "Invalid username")
    assert "locked" in attempt(role.password)["M"]


@pytest.mark.parametrize("sslmode", ["disable", "verify-full"])
def test_stock_libpq_gets_in_by_md5_alone(source: StandInSource, sslmode: str) -> None:
    def connect(method: str) -> Database:
        role = source.login(method)
        return Database(
            f"host={role.host} port={role.port} user={role.user} password={role.password}"
            f" dbname=postgres sslmode={sslmode} sslrootcert={source.ca} gssencmode=disable"
        )

    with connect("md5") as session:
        assert session.value("SELECT 1") == 1
    for method, complaint in (("sha256", "SASL"), ("sm3", "authentication method 13")):
        with pytest.raises(psycopg.OperationalError, match=complaint):
            connect(method)
    assert [login.tls for login in source.standin.rules.logins] == [sslmode != "disable"]
