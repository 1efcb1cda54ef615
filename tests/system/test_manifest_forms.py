"""A manifest as people write it means what the tidy one means, or its refusal names the cause."""

import base64
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
import yaml

from harness.database import Database
from harness.pipeline import Pipeline
from harness.source import Source
from harness.worker import Worker

pytestmark = pytest.mark.only("postgres", reason="reading a file does not depend on the server")

TIDY = """\
apiVersion: vastcdc.io/v1
kind: CdcPipeline
metadata:
  name: shop
  namespace: sales
spec:
  source:
    host: 127.0.0.1
    port: 1
    database: 商店
    user: cdc
    password: {secretKeyRef: {name: db, key: password}}
  tables:
    include:
      - public.users
    exclude: [public.tmp_*]
  kafka:
    brokers: [127.0.0.1:1, 127.0.0.1:2]
    createTopics: false
"""
SECRET = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\n"


def edited(old: str, new: str) -> str:
    assert old in TIDY
    return TIDY.replace(old, new)


def as_kubectl_prints_it() -> Any:
    resource = yaml.safe_load(TIDY)
    resource["metadata"] |= {
        "annotations": {
            "kubectl.kubernetes.io/last-applied-configuration": json.dumps(resource) + "\n",
            "note": "\u201c订单\u201d\uff1a一\uff0c二",
        },
        "creationTimestamp": "2024-03-01T12:00:00Z",
        "finalizers": ["vastcdc.io/slot"],
        "generation": 2,
        "managedFields": [{"fieldsV1": {"f:status": {".": {}, 'k:{"type":"Ready"}': {}}}}],
        "resourceVersion": "812",
        "uid": "0b1c",
    }
    resource["status"] = {"conditions": [{"type": "Ready", "status": "True"}]}
    return resource


def listed(*items: Any) -> str:
    document = {"apiVersion": "v1", "kind": "List", "items": list(items), "metadata": {}}
    return yaml.safe_dump(document, allow_unicode=True)


Run = Callable[..., Worker]


@pytest.fixture
def run(tmp_path: Path) -> Run:
    """Runs a command, by default one that prints what the manifest means, until it ends."""
    file = tmp_path / "p.yaml"

    def run_it(content: str | bytes, *command: str) -> Worker:
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        arguments: list[str | Path] = [*(command or ["check", "--requirements"]), "-f", file]
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        worker = Worker(arguments, folder, {"XDG_STATE_HOME": str(folder)})
        worker.wait()
        return worker

    return run_it


SAME = {
    "BOM": TIDY.encode("utf-8-sig"),
    "CRLF": TIDY.replace("\n", "\r\n"),
    "UTF-16 from PowerShell": ("\ufeff" + TIDY.replace("\n", "\r\n")).encode("utf-16-le"),
    "UTF-16 big-endian": ("\ufeff" + TIDY).encode("utf-16-be"),
    "tabs around values": TIDY.replace(": ", ":\t").replace("\n", "\t\n"),
    "JSON with tabs": json.dumps(yaml.safe_load(TIDY), indent="\t"),
    "a boolean as a word": edited("false", "No"),
    "documents": f"---\n{SECRET}---\n# nothing\n---\n{TIDY}...\n",
    "kubectl get": yaml.safe_dump(as_kubectl_prints_it(), allow_unicode=True),
    "kubectl get, as a list": listed(yaml.safe_load(SECRET), as_kubectl_prints_it()),
    "brokers in one item": edited("[127.0.0.1:1, 127.0.0.1:2]", "['127.0.0.1:1 , 127.0.0.1:2']"),
    "brokers without spaces": edited(":1, ", ":1,"),
    "a merge key": edited("    user: cdc\n", "    <<: {user: cdc, database: other}\n"),
}


@pytest.mark.parametrize("form", SAME)
def test_it_means_the_same(run: Run, form: str) -> None:
    tidy, other = run(TIDY), run(SAME[form])
    other.succeeds()
    assert "商店" in other.output
    assert other.output == tidy.output


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(25))
BAD_ITEM = listed(yaml.safe_load(edited("port: 1", "port: 0")))
HOLDS = "holds the unexpected character"
REFUSED = {
    "a tab as indent": (edited("    user", "\tuser"), f":11: this line {HOLDS} U+0009"),
    "a quoted number": (edited("port: 1", "port: '1'"), "port: must be a whole number, without"),
    "a quoted boolean": (edited("false", '"false"'), "must be true or false, without quotes"),
    "a number as a name": (edited("user: cdc", "user: 007"), "user: must be text; put it in"),
    "brokers as text": (
        edited("[127.0.0.1:1, 127.0.0.1:2]", "127.0.0.1:1,127.0.0.1:2"),
        ":18: spec.kafka.brokers: must be a list; put [ and ] around it",
    ),
    "patterns in one item": (edited("- public.users", "- public.a,b"), "[0]: holds a comma"),
    "a full-width colon": (edited("user: ", "user\uff1a"), f":11: this line {HOLDS} U+FF1A"),
    "a full-width comma": (edited(":1, ", ":1\uff0c"), f"brokers[0]: {HOLDS} U+FF0C"),
    "a full-width star": (edited("*", "\uff0a"), f"exclude[0]: {HOLDS} U+FF0A"),
    "an ideographic comma": (edited("*", "*\u3001a"), f":16: spec.tables.exclude[0]: {HOLDS}"),
    "a full-width colon in the last line": (
        edited("createTopics: ", "createTopics\uff1a"),
        f":19: this line {HOLDS} U+FF1A",
    ),
    "no space after the last line's colon": (
        edited("createTopics: ", "createTopics:"),
        "createTopics:false: no such field",
    ),
    "no-break indents": (edited("  ", "\xa0\xa0"), f":4: this line {HOLDS} U+00A0"),
    "a no-break space at the end": (edited("cdc\n", "cdc\xa0\n"), f"user: {HOLDS} U+00A0"),
    "curly quotes": (edited(": cdc", ": \u201ccdc\u201d"), f"user: {HOLDS} U+201C"),
    "CR alone": (TIDY.replace("\n", "\r"), f":1: this line {HOLDS} U+000D"),
    "a fence": (f"```yaml\n{TIDY}```\n", f":1: this line {HOLDS} U+0060"),
    "an empty list": (listed(), "there is nothing in the file"),
    "GBK": (TIDY.encode("gbk"), ":10: this text is not UTF-8"),
    "a field twice": (TIDY + "    createTopics: true\n", ":20: spec.kafka.createTopics: written"),
    "a misspelt namespace": (edited("namespace", "namspace"), 'Did you mean "namespace"?'),
    "an item of a list": (
        BAD_ITEM,
        f":{BAD_ITEM.splitlines().index('      port: 0') + 1}: spec.source.port",
    ),
    "a list of two": (listed(*[as_kubectl_prints_it() for _ in "ab"]), "a second CdcPipeline"),
    "too large": (TIDY + "#" * 2**20, "larger than the limit of 1048576 bytes"),
    "too deep": ("[" * 5000, "nested more than 32 levels deep"),
    "too many values": ("- 1\n" * 100_001, "more than 100000 values"),
    "too many documents": ("---\n" * 1001, "more than 1000 documents"),
    "an alias bomb": (BOMB, "with aliases expanded"),
}


@pytest.mark.parametrize("form", REFUSED)
def test_the_refusal_names_the_cause(run: Run, form: str) -> None:
    content, cause = REFUSED[form]
    worker = run(content)
    assert (worker.wait(), worker.output) == (2, "")
    assert cause in worker.log


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ("stringData: {password: 8675309}", "needs its stringData.password in quotes"),
        ("data: {password: 8675309}", "needs its data.password in quotes"),
        ("data: {password: x8675309!}", "has no base64 in data.password"),
        ("stringData: {pass: x8675309}", "has no key password"),
        ("  namespace: hr\nstringData: {password: x8675309}", "not in the pipeline's namespace"),
        ("stringData:\n  password: *8675309", "not valid YAML"),
        ('stringData:\n  password: "\\U08675309"', "not valid YAML: invalid unicode. "),
    ],
)
def test_a_faulty_secret_is_explained_and_not_quoted(run: Run, rest: str, cause: str) -> None:
    worker = run(f"{TIDY}---\n{SECRET}{rest}\n", "run")
    assert worker.wait() == 2
    assert cause in worker.log
    assert "8675309" not in worker.log


@pytest.mark.parametrize("place", ["stringData", "data", "folder"])
def test_it_streams_with_the_secret_from(
    source: Source, db: Database, pipeline: Pipeline, place: str
) -> None:
    password = source.endpoint.password
    wrong = base64.b64encode(b"wrong").decode()
    file = pipeline.folder / "secrets/db/password"
    if place == "folder":
        file.write_bytes(f"{password}\r\n".encode("utf-8-sig"))
    else:
        file.unlink()
    content = {
        "stringData": {"data": {"password": wrong}, "stringData": {"password": password}},
        "data": {"data": {"password": base64.encodebytes(f"{password}\n".encode()).decode()}},
        "folder": {"data": {"password": wrong}},
    }[place]
    pipeline.configure({"kafka.brokers": [f"{pipeline.kafka.address}, {pipeline.kafka.address}"]})
    pipeline.file.write_text(f"{SECRET}{yaml.safe_dump(content)}---\n{pipeline.file.read_text()}")
    db.create_table()
    pipeline.run_once()
    db.insert(1)
    pipeline.run_once()
    assert pipeline.ids() == [1]
