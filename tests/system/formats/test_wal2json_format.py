"""The format wal2json, with the real plugin as the judge."""

import json
import re
import secrets
from typing import Any

import pytest

from harness.copies import differences, fill
from harness.database import Database
from harness.marks import ANY_DIALECT
from harness.pipeline import Pipeline
from harness.source_plugins import needs_plugin
from harness.tampering import behind_the_stream
from harness.type_cases import EVERYWHERE, POSTGRES, create_typed_table

ODD = '"订单 ""x"""'
NON_FINITE = '"(NaN|-?Infinity)"'
EXTRAS = {
    "includeXids": "include-xids",
    "includeTimestamp": "include-timestamp",
    "includeLsn": "include-lsn",
    "includePk": "include-pk",
}


def use_wal2json(pipeline: Pipeline, options: dict[str, Any]) -> str:
    pipeline.configure(
        {"kafka.format": "wal2json", "kafka.wal2json": options, "kafka.topic": pipeline.name}
    )
    return pipeline.name


def write_everything(db: Database, literals: str) -> None:
    large = secrets.token_hex(8000)
    db.execute(
        f"INSERT INTO t VALUES (1, {literals}); INSERT INTO t (id) VALUES (2)",
        "UPDATE t SET id = 3 WHERE id = 1",
        "DELETE FROM t",
    )
    for table in (ODD, "key_only", "keyless"):
        db.execute(
            f"INSERT INTO {table} VALUES (1, 'é\"', '{large}', NULL), (2, 'b', 'small', 'glad')",
            f"UPDATE {table} SET m = 'sad'",
            f"UPDATE {table} SET a = a + 10",
            f"DELETE FROM {table} WHERE a = 11",
        )
    db.execute("TRUNCATE keyless; INSERT INTO keyless (a) VALUES (5)")


def without_key_changes(real: list[str], ours: list[str]) -> tuple[list[str], list[str]]:
    """With keyed records, an update that changes the key is a delete and an insert."""
    rest = iter(ours)
    pairs = []
    for line in real:
        own = next(rest)
        update, delete = json.loads(line), json.loads(own)
        if (update["action"], delete["action"]) != ("U", "D"):
            pairs.append((line, own))
            continue
        insert = json.loads(next(rest))
        assert (insert["action"], delete["identity"]) == ("I", update["identity"])
        # The insert also has the large values that the update leaves out.
        assert [column for column in update["columns"] if column not in insert["columns"]] == []
    assert list(rest) == []
    # The row of key_only that comes without its large value stays an update.
    assert len(real) - len(pairs) == 4
    return [line for line, _ in pairs], [own for _, own in pairs]


@pytest.mark.only("postgres", reason="the judge is a plugin of PostgreSQL")
@pytest.mark.parametrize("extras", [True, False])
@pytest.mark.parametrize("version", [1, 2])
def test_the_output_is_the_real_plugins(
    db: Database, pipeline: Pipeline, version: int, extras: bool
) -> None:
    needs_plugin(db, "wal2json")
    columns = create_typed_table(db, EVERYWHERE + POSTGRES)
    db.execute('CREATE DOMAIN "Bytes" AS bytea')
    shape = 'a int, "名 称" text, large text, m mood, d "Bytes" DEFAULT \'\\x01\''
    db.create_table(ODD, f'{shape}, PRIMARY KEY ("名 称", a)')
    db.create_table("key_only", f"{shape}, PRIMARY KEY (a)", full=False)
    db.create_table("keyless", shape)
    options = dict.fromkeys([*EXTRAS, "includeTransaction"], extras)
    topic = use_wal2json(pipeline, options | {"formatVersion": version})
    pipeline.configure({"tables.replicaIdentity": "KeyOnly", "timeZone": "Asia/Shanghai"})
    pipeline.configure({"snapshot.repair": []})  # Version 1 has nothing for a TRUNCATE.
    pipeline.run_once()
    db.execute(
        "SELECT pg_create_logical_replication_slot('judge_' || md5(current_database()), 'wal2json')"
    )
    write_everything(db, ", ".join(sql for _, sql, _ in columns.values()))
    pipeline.run_once()

    flags = "".join(f", '{name}', '{extras}'" for name in [*EXTRAS.values(), "include-transaction"])
    db.execute("SET TimeZone = 'Asia/Shanghai'", "SET lc_monetary = 'C'")
    real = db.column(
        "SELECT data FROM pg_logical_slot_get_changes('judge_' || md5(current_database()),"
        f" NULL, NULL, 'format-version', '{version}'{flags})"
    )
    # Another database's commit or an ANALYZE leaves an empty transaction, which we do not send.
    real = [line for line in real if not line.endswith('"change":[]}')]
    empty = {i for i, line in enumerate(real) if '"B"' in line[:13] and '"C"' in real[i + 1][:13]}
    real = [line for i, line in enumerate(real) if not {i, i - 1} & empty]
    records = sorted(pipeline.kafka.read(topic), key=lambda record: record.position)
    # The plugin has null for what JSON has no number for.
    ours = [re.sub(NON_FINITE, "null", (record.raw_value or b"").decode()) for record in records]
    assert len(real) >= 16
    if version == 2 and not extras:
        real, ours = without_key_changes(real, ours)
    for own, line in zip(ours, real, strict=True):
        text = own
        if version == 1 and '"pk":' not in line:  # The plugin's 2.5 has none under FULL identity.
            text = re.sub(r',"pk":\{.*?\}', "", text)
        assert text.split(",") == line.split(",")


@ANY_DIALECT
@pytest.mark.parametrize(
    "options", [{}, {"includeTransaction": True}, {"formatVersion": 1}], ids=["2", "framed", "1"]
)
def test_copy_verify_and_resync(db: Database, pipeline: Pipeline, options: dict[str, Any]) -> None:
    use_wal2json(pipeline, options)
    pipeline.configure({"snapshot.mode": "Initial", "kafka.maxMessageBytes": 2000})
    db.create_table()
    db.create_table("keyless", "id int, v text")
    for table in ("t", "keyless"):
        fill(db, 300, table)
    pipeline.run_once()
    for table in ("t", "keyless"):
        db.execute(
            f"UPDATE {table} SET id = -id, v = NULL WHERE id < 40;"
            f" DELETE FROM {table} WHERE id < -30"
        )
    pipeline.run_once()
    assert differences(pipeline) == differences(pipeline, "keyless") == (0, 0, 0)

    with behind_the_stream(pipeline):
        db.execute(
            "INSERT INTO t VALUES (0, 'new')",
            "UPDATE t SET v = 'changed' WHERE id = 100",
            "DELETE FROM t WHERE id = 101",
        )
    assert differences(pipeline) == (1, 1, 1)
    pipeline.configure({"request": {"id": "1", "action": "Resync"}})
    pipeline.run_once()
    assert differences(pipeline) == (0, 0, 0)
