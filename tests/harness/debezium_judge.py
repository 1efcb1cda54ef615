"""The modes in which our records are compared with the real Debezium's, and the comparison."""

from collections.abc import Callable, Mapping
from typing import Any

from harness.kafka import Record

PARTITIONS = 5

# Each set of our options gets a connector of its own, and every mode is in one of them.
MODES: dict[str, dict[str, object]] = {
    "usual": {},
    "schemas": {"schemas": True, "truncate": True, "transactionMetadata": True},
    "connect": {
        "schemas": True,
        "keySchemas": False,
        "decimalHandlingMode": "double",
        "timePrecisionMode": "connect",
        "binaryHandlingMode": "hex",
        "includeUnknownDatatypes": True,
        "unavailableValuePlaceholder": "(unchanged)",
    },
    "strings": {
        "schemas": True,
        "decimalHandlingMode": "string",
        "timePrecisionMode": "isostring",
        "binaryHandlingMode": "base64",
        "intervalHandlingMode": "string",
        "tombstones": False,
    },
    "nanos": {"schemas": True, "timePrecisionMode": "nanoseconds", "includeUnknownDatatypes": True},
    "micros": {
        "schemas": True,
        "timePrecisionMode": "microseconds",
        "binaryHandlingMode": "base64-url-safe",
    },
    "adaptive": {
        "keySchemas": True,
        "timePrecisionMode": "adaptive_time_microseconds",
        "transactionMetadata": True,
    },
}

# Debezium's defaults, where ours are others.
AS_DEBEZIUM = {"decimalHandlingMode": "precise", "includeUnknownDatatypes": False}
MODES = {mode: AS_DEBEZIUM | options for mode, options in MODES.items()}

PROPERTIES = {
    "schemas": "value.converter.schemas.enable",
    "tombstones": "tombstones.on.delete",
    "unavailableValuePlaceholder": "unavailable.value.placeholder",
    "transactionMetadata": "provide.transaction.metadata",
    "decimalHandlingMode": "decimal.handling.mode",
    "timePrecisionMode": "time.precision.mode",
    "binaryHandlingMode": "binary.handling.mode",
    "intervalHandlingMode": "interval.handling.mode",
    "includeUnknownDatatypes": "include.unknown.datatypes",
}


def properties_of(options: Mapping[str, object]) -> dict[str, object]:
    """The connector's settings for our options."""
    return {PROPERTIES[name]: options[name] for name in PROPERTIES if name in options} | {
        "key.converter.schemas.enable": options.get("keySchemas", "schemas" in options),
        "skipped.operations": "none" if "truncate" in options else "t",
        "errors.max.retries": 0,
    }


def payload(message: Any) -> Any:
    return message and message.get("payload", message)


def unequal(theirs: Any, ours: Any, path: str) -> list[str]:
    """Also minds the order of members."""
    if isinstance(theirs, dict) and isinstance(ours, dict) and list(theirs) == list(ours):
        return [each for k in theirs for each in unequal(theirs[k], ours[k], f"{path}.{k}")]
    if isinstance(theirs, list) and isinstance(ours, list) and len(theirs) == len(ours):
        return unequal(dict(enumerate(theirs)), dict(enumerate(ours)), path)
    same = repr(theirs) == repr(ours)
    return [] if same else [f"{path}: Debezium has {theirs!r:.300}, and we {ours!r:.300}"]


def compare(
    theirs: list[Record], ours: list[Record], path: str, comparable: Callable[[Record], Any]
) -> list[str]:
    assert theirs, f"Debezium sent nothing for {path}"

    def arranged(records: list[Record]) -> dict[str, Any]:
        keyed = [record for record in records if record.raw_key is not None]
        # Kafka's producer puts a record without a key anywhere, so these have no order.
        keyless = [comparable(record) for record in records if record.raw_key is None]
        return {
            "partition": [
                [comparable(record) for record in keyed if record.partition == number]
                for number in range(PARTITIONS)
            ],
            "keyless": sorted(keyless, key=repr),
        }

    return unequal(arranged(theirs), arranged(ours), path)
