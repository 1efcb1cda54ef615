"""Runs `vastcdc check`, and plays the administrators who carry out what it prints."""

import argparse
import json
import shlex
from collections.abc import Iterable, Mapping
from typing import Any

import yaml
from confluent_kafka.admin import (  # type: ignore[attr-defined]
    AdminClient,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    NewPartitions,
)

from harness.pipeline import Pipeline
from harness.secure_kafka import SecureKafka
from harness.wait import PATIENCE, wait_for

Fix = Mapping[str, str]


def check(pipeline: Pipeline) -> list[dict[str, Any]]:
    worker = pipeline.spawn("--json", command="check")
    status = worker.wait()
    assert worker.output, worker.log
    report = json.loads(worker.output)
    assert status == (0 if report["ready"] else 1)
    return list(report["checks"])


def setup_requests(pipeline: Pipeline, *flags: str) -> list[dict[str, Any]]:
    """The requests of both. The manifest leads nowhere meanwhile, since it must work offline."""
    host = pipeline.spec["source"]["host"]
    pipeline.configure({"source.host": "nowhere.invalid"})
    server = "opengauss" if pipeline.database.is_opengauss else "postgresql"
    flags += ("--requirements", "--server", server)
    text, data = (pipeline.spawn(*flags, *more, command="check") for more in ([], ["--json"]))
    text.succeeds()
    data.succeeds()
    pipeline.configure({"source.host": host})
    requests = [item for one in json.loads(data.output)["tickets"] for item in one["requests"]]
    assert_printed(fixes_of(requests), text.output)
    return requests


def reasons(checks: Iterable[Mapping[str, Any]], outcome: str = "failed") -> dict[str, str]:
    """By subject."""
    return {item["subject"]: item["reason"] for item in checks if item["outcome"] == outcome}


def fixes_of(items: Iterable[Mapping[str, Any]], place: str | None = None) -> list[Fix]:
    fixes = [fix for item in items for fix in item.get("fixes", [])]
    return [fix for fix in fixes if place in (None, fix["place"])]


def assert_printed(fixes: Iterable[Fix], output: str) -> None:
    for fix in fixes:
        assert all(f"      {line}\n" in output for line in fix["text"].splitlines())


def carry_out(fixes: Iterable[Fix], pipeline: Pipeline, broker: SecureKafka | None = None) -> None:
    for fix in fixes:
        text = fix["text"]
        if fix["place"] == "sql":
            pipeline.database.execute(text)
        elif fix["place"] == "manifest":
            pipeline.configure(yaml.safe_load(text))
        else:
            assert fix["place"] == "kafka", fix
            _run_kafka_tool(text, pipeline, broker)


def _run_kafka_tool(command: str, pipeline: Pipeline, broker: SecureKafka | None) -> None:
    """Does by the API what the tool would, which saves a JVM for each command."""
    tool, *words = shlex.split(command)
    parser = argparse.ArgumentParser(exit_on_error=False)
    for flag in ("add", "alter", "create", "if-not-exists"):
        parser.add_argument(f"--{flag}", action="store_true")
    for option in ("operation", "config"):
        parser.add_argument(f"--{option}", action="append", default=[])
    for option in (
        *("bootstrap-server", "allow-principal", "topic", "transactional-id", "partitions"),
        *("resource-pattern-type", "entity-type", "entity-name", "add-config"),
    ):
        parser.add_argument(f"--{option}")
    given = parser.parse_args(words)
    kafka = pipeline.kafka
    admin = AdminClient({"bootstrap.servers": kafka.address, "log_level": 0})

    if tool == "kafka-acls.sh":
        assert broker
        assert given.allow_principal == "User:limited"
        kind = "TOPIC" if given.topic else "TRANSACTIONAL_ID"
        names = [name.replace("Configs", "_Configs").upper() for name in given.operation]
        broker.grant(
            [(name, kind, given.topic or given.transactional_id) for name in names],
            (given.resource_pattern_type or "literal").upper(),
        )
    elif tool == "kafka-configs.sh":
        name, _, value = given.add_config.partition("=")
        entry = ConfigEntry(name, value, incremental_operation=AlterConfigOpType.SET)
        topic = ConfigResource("topic", given.entity_name, incremental_configs=[entry])
        admin.incremental_alter_configs([topic])[topic].result(PATIENCE)
        wait_for(
            "the setting to apply",
            lambda: admin.describe_configs([topic])[topic].result(PATIENCE)[name].value == value,
        )
    elif given.create:
        settings = dict(setting.split("=") for setting in given.config)
        kafka.create_topic(given.topic, partitions=int(given.partitions), config=settings)
    else:
        count, name = int(given.partitions), given.topic.removeprefix(r"\Q").removesuffix(r"\E")
        admin.create_partitions([NewPartitions(name, count)])[name].result(PATIENCE)
        wait_for("the new partitions", lambda: kafka.topics()[name] == count)
