"""What is installed or packaged works away from the checkout. It uses the programs as built."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from harness.database import Database
from harness.pipeline import Pipeline
from harness.servers import ROOT
from harness.worker import BIN_DIR

BUILD = BIN_DIR.parent

pytestmark = [
    pytest.mark.only("postgres", reason="packaging does not depend on the server"),
    pytest.mark.xdist_group("package"),
    pytest.mark.skipif(
        not (BUILD / "CPackConfig.cmake").exists(), reason="VASTCDC_BIN_DIR is not in a CMake build"
    ),
]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, cwd="/").stdout


@pytest.fixture(scope="module")
def version() -> str:
    return output_of(BIN_DIR / "vastcdc", "--version").strip()


@pytest.fixture(scope="module")
def packages(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("packages")
    output_of(ROOT / "scripts/package", BUILD, folder)
    return folder


@pytest.fixture(scope="module")
def deb(packages: Path) -> Path:
    (file,) = packages.glob("*.deb")
    return file


@pytest.fixture(scope="module", params=["deb", "cmake"])
def prefix(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("a prefix")
    if request.param == "deb":
        output_of("dpkg-deb", "--extract", request.getfixturevalue("deb"), folder)
    else:
        output_of("cmake", "--install", BUILD, "--prefix", folder / "usr")
    return folder / "usr"


def test_it_streams_a_row(prefix: Path, db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    db.insert(7)
    pipeline.configure({"snapshot.mode": "Initial"})
    command: list[str | Path] = [prefix / "bin/vastcdc", "run", "-f", pipeline.file]
    command += ["--state-dir", pipeline.state_dir, "--secrets-dir", pipeline.folder / "secrets"]
    output_of(*command, "--exit-when-caught-up")
    db.wait_until_slots_are_free()
    db.insert(8)
    output_of(*command, "--exit-when-caught-up")
    assert sorted(record.key["id"] for record in pipeline.kafka.read(pipeline.topic())) == [
        "7",
        "8",
    ]


def test_it_brings_the_rest(prefix: Path, version: str) -> None:
    assert output_of(prefix / "bin/vastcdc-operator", "--version").strip() == version
    for installed, original in {
        "vastcdc/crds/cdcpipelines.yaml": "crds/cdcpipelines.yaml",
        "vastcdc/examples/minimal.yaml": "deploy/examples/minimal.yaml",
        "doc/vastcdc/docs/install.md": "docs/install.md",
    }.items():
        assert (prefix / "share" / installed).read_text() == (ROOT / original).read_text()
    script = prefix / "share/bash-completion/completions/vastcdc"
    path = f"PATH={prefix / 'bin'}:{os.environ['PATH']}"
    loaded = output_of("env", path, "bash", "-c", 'source "$0"; complete -p vastcdc', script)
    assert loaded == "complete -F _vastcdc vastcdc\n"


def test_the_deb_names_what_it_needs(deb: Path, version: str) -> None:
    assert output_of("dpkg-deb", "--field", deb, "Version").strip() == version
    depends = output_of("dpkg-deb", "--field", deb, "Depends")
    names = {item.split()[0] for item in depends.split(",")}
    assert {"libc6", "libpq5", "librdkafka1", "libsasl2-modules-gssapi-mit", "tzdata"} <= names


@pytest.mark.skipif(
    not any(map(shutil.which, ["micromamba", "mamba", "conda"])),
    reason="Helm comes from conda-forge, which needs micromamba, mamba or conda",
)
def test_helm_renders_the_chart_archive(packages: Path, version: str) -> None:
    helm, archive = ROOT / "tests/env/helm", packages / f"vastcdc-{version}.tgz"
    chart = yaml.safe_load(output_of(helm, "show", "chart", archive))
    assert (chart["version"], chart["appVersion"]) == (version, version)
    rendered = yaml.safe_load_all(output_of(helm, "template", "vastcdc", archive))
    by_kind = {item["kind"]: item for item in rendered if item}
    crd = yaml.safe_load((ROOT / "crds/cdcpipelines.yaml").read_text())
    assert by_kind["CustomResourceDefinition"]["spec"] == crd["spec"]
    assert f"vastcdc:{version}" in json.dumps(by_kind["Deployment"])
