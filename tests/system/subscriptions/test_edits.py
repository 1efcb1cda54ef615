"""No slip in the manifest gives a subscription the values that it is not to have."""

from typing import Any

import pytest

from harness.database import Database
from harness.marks import ANY_DIALECT
from harness.pipeline import Pipeline
from harness.subscriptions import DEFINITION, partner, records_of

pytestmark = ANY_DIALECT


def tenants_in(pipeline: Pipeline, topic: str) -> set[str]:
    records = pipeline.kafka.read(topic) if topic in pipeline.kafka.topics() else []
    return {str(record.row["tenant"]) for record in records}


@pytest.mark.parametrize("slip", ["misspelt", "shadowed", "misspelt mask"])
def test_a_rule_that_no_longer_fits(db: Database, pipeline: Pipeline, slip: str) -> None:
    masked = {"name": "a", "tables": {"rules": [{"match": "*.t", "maskColumns": {"v": "Redact"}}]}}
    ours: dict[str, Any] = masked if "mask" in slip else partner("a", 1)
    top = [{"match": "*.t", "dropColumns": ["note"]}]
    db.execute("ALTER TABLE t ADD note text")
    pipeline.configure({"subscriptions": [ours], "tables.rules": top})
    pipeline.run_once()
    if slip == "shadowed":
        ours["tables"]["rules"].insert(0, {"match": "*.*", "operations": ["Insert"]})
    else:
        ours["tables"]["rules"][0]["match"] = "*.tt"
    pipeline.configure({})
    db.execute("INSERT INTO t VALUES (10, 2, 'theirs')")
    for _ in range(2):  # The second run finds it suspended.
        assert "RuleUnused" in pipeline.run_once().log
    assert len(records_of(pipeline, "a")) == (9 if "mask" in slip else 3)


@pytest.mark.parametrize("taker", ["default", "another", "another, while it is paused"])
def test_a_topic_stays_with_its_subscription(pipeline: Pipeline, taker: str) -> None:
    topic = f"{pipeline.name}-b"
    other, owner = partner("a", 2), partner("b", 1, kafka={"topic": topic})
    pipeline.configure({"subscriptions": [other, owner]})
    pipeline.run_once()
    owner |= {"paused": "paused" in taker, "onError": "Suspend"}
    if taker != "default":
        other["kafka"] = {"topic": topic}
    pipeline.configure({"kafka.topic": topic} if taker == "default" else {})
    worker = pipeline.spawn("--exit-when-caught-up")
    worker.wait()
    assert f"the topic {topic} belongs to the subscription b" in worker.log
    assert tenants_in(pipeline, topic) == {"1"}


def test_a_table_that_the_top_level_gains_may_be_a_copy(db: Database, pipeline: Pipeline) -> None:
    db.create_table("u", DEFINITION)
    db.execute("INSERT INTO u SELECT * FROM t")
    pipeline.configure({"subscriptions": [partner("a", 1)], "tables.include": ["*.t"]})
    pipeline.run_once()
    pipeline.configure({"tables.include": ["*.t", "*.u"]})
    assert "RuleMissing" in pipeline.run_once().log
    assert tenants_in(pipeline, pipeline.topic("u")) == {"0", "1", "2"}
    assert not tenants_in(pipeline, pipeline.topic("u", f"a.{pipeline.schema}"))


def test_a_masked_column_has_no_labels_from_the_top_level(pipeline: Pipeline) -> None:
    rules = [{"match": "*.t", "maskColumns": {"v": "Redact"}}]
    types = [{"match": "*.t", "column": "v", "mysqlType": "enum('v','w')"}]
    subscriptions = [{"name": "a", "tables": {"rules": rules}}]
    pipeline.configure({"subscriptions": subscriptions, "kafka.canal.types": types})
    pipeline.run_once()
    assert pipeline.records()[0].value["mysqlType"]["v"] == "enum('v','w')"
    assert records_of(pipeline, "a")[0].value["mysqlType"]["v"] == "varchar(64)"
