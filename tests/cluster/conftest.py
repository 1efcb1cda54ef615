"""The fixtures of the cluster tests, beside those of tests/harness.

All pytest processes share one Kubernetes and one Kafka. Each has its own PostgreSQL and its own
release of the chart, so a test may restart the one and kill the other.
"""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest

from cluster.cdc import Cdc
from cluster.kubernetes import Cluster
from cluster.site import Release, Site, new_site
from harness.database import Database
from harness.source import Endpoint, Source
from harness.wait import wait_for

SITE_DIR = "VASTCDC_TEST_SITE_DIR"  # How the first process tells the others.
FAILED = pytest.StashKey[bool]()


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "alone: disturbs the whole cluster, so nothing runs with it")
    if SITE_DIR not in os.environ and not config.option.collectonly:
        stack = ExitStack()
        config.add_cleanup(stack.close)
        os.environ[SITE_DIR] = str(stack.enter_context(new_site()).folder)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    items.sort(key=lambda item: item.get_closest_marker("alone") is not None)


def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> None:
    if call.excinfo:
        item.stash[FAILED] = True


@pytest.fixture(scope="session")
def site() -> Site:
    return Site(Path(os.environ[SITE_DIR]))


@pytest.fixture
def cluster(site: Site) -> Cluster:
    return site.cluster


@pytest.fixture(autouse=True)
def _turn(site: Site, request: pytest.FixtureRequest) -> Iterator[None]:
    with (site.folder / "turn").open("w") as lock:
        alone = request.node.get_closest_marker("alone")
        fcntl.flock(lock, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
        yield


@pytest.fixture(scope="session")
def _releases() -> list[Release]:
    return []


@pytest.fixture
def release(site: Site, _releases: list[Release]) -> Release:
    """The process's own, which serves its own namespace. Leave it as it was found."""
    # Not a session fixture, which would be installed while another test has the cluster alone.
    if not _releases:
        _releases.append(Release(site))
    return _releases[0]


@pytest.fixture
def install(site: Site) -> Iterator[Callable[..., Release]]:
    """Installs one more release, with the values given, for this test alone."""
    with ExitStack() as stack:

        def make(values: dict[str, object] | None = None) -> Release:
            made = Release(site, values)
            stack.callback(made.uninstall)
            return made

        yield make


@pytest.fixture
def make_cdc(
    site: Site,
    release: Release,
    source: Source,
    db: Database,
    install: object,  # So that releases outlast the pipelines that they must clean up after.
    request: pytest.FixtureRequest,
) -> Iterator[Callable[..., Cdc]]:
    """Makes pipelines on `db`, which has the table t(id, v)."""
    db.create_table()
    made: list[Cdc] = []

    def make(namespace: str = "", endpoint: Endpoint | None = None, name: str = "") -> Cdc:
        made.append(
            Cdc(site, namespace or release.namespace, db, endpoint or source.endpoint, name)
        )
        return made[-1]

    yield make
    if request.node.stash.get(FAILED, False):
        print(*(cdc.report() for cdc in made), sep="\n")
        print("--- the operator", release.leader().kubectl("logs", "--tail=60"), sep="\n")
    for cdc in made:
        if cdc.read():
            cdc.delete()
    wait_for("the pipelines to go", lambda: not any(cdc.read() for cdc in made))


@pytest.fixture
def cdc(make_cdc: Callable[..., Cdc]) -> Cdc:
    return make_cdc()
