"""The pytest fixtures of the black-box suites.

Each pytest process has its own PostgreSQL, so a test has a whole server to itself and may restart
it. Kafka is slow to start, so all processes share one, and a test that disturbs it gets another.
"""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from harness.certificates import Certificates
from harness.database import Database
from harness.kafka import Kafka
from harness.kafka_relay import KafkaRelay
from harness.pipeline import Pipeline
from harness.registry import Registry, RegistryFront, RegistryServer
from harness.relay import Relay
from harness.secure_kafka import SecureKafka
from harness.servers import KafkaServer, Kdc, MysqlServer, PostgresServer, Server
from harness.source import ExternalSource, PostgresSource, Source, StandInSource

EXTERNAL = os.environ.get("VASTCDC_TEST_SOURCE", "")
THROWAWAY_SOURCES = {"postgres": PostgresSource, "standin": StandInSource}
TARGETS = ["external"] if EXTERNAL else list(THROWAWAY_SOURCES)
SHARED_DIR = "VASTCDC_TEST_SHARED_DIR"  # How the first process tells the others.


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--delivery", default="ExactlyOnce", help="the usual kafka.delivery")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "only(*targets, reason): run on these targets alone")
    config.addinivalue_line("markers", "without(target): a parameter that this target cannot have")
    config.addinivalue_line("markers", "slow: started first, so that its waiting overlaps the rest")
    if not hasattr(config, "workerinput"):
        folder = Path(tempfile.mkdtemp(prefix="vastcdc-tests."))
        os.environ[SHARED_DIR] = str(folder)
        config.add_cleanup(lambda: _remove_servers(folder))


def _remove_servers(folder: Path) -> None:
    """Done by the first process, so that a test process that dies leaves no server behind."""
    for kind in (KafkaServer, Kdc, MysqlServer, PostgresServer, RegistryServer):
        for server in folder.glob(f"{kind.script}.*/"):
            kind(server).down()
    shutil.rmtree(folder)


def server_folder(script: str) -> Path:
    return Path(tempfile.mkdtemp(prefix=f"{script}.", dir=os.environ[SHARED_DIR]))


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "target" not in metafunc.fixturenames:
        return
    only = metafunc.definition.get_closest_marker("only")
    targets = [target for target in TARGETS if only is None or target in only.args]
    if only and not targets:
        skip = pytest.mark.skip(reason=only.kwargs["reason"])
        metafunc.parametrize("target", [pytest.param(TARGETS[0], marks=skip)])
    elif "own_kafka" in metafunc.fixturenames:
        # One process runs each group, which keeps the number of brokers down.
        metafunc.parametrize(
            "target", [pytest.param(t, marks=pytest.mark.xdist_group(t)) for t in targets]
        )
    else:
        metafunc.parametrize("target", targets)


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    items[:] = [item for item in items if not _is_meaningless(item)]
    items.sort(key=lambda item: item.get_closest_marker("slow") is None)


def _is_meaningless(item: pytest.Item) -> bool:
    without = item.get_closest_marker("without")
    if without is None or not isinstance(item, pytest.Function):
        return False
    return item.callspec.params["target"] in without.args


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    """Shows what tests have measured with `record_property`."""
    for report in terminalreporter.getreports("passed"):
        for name, value in report.user_properties:
            terminalreporter.write_line(f"{report.nodeid}: {name} = {value}")


@pytest.fixture(scope="session")
def delivery(pytestconfig: pytest.Config) -> str:
    return str(pytestconfig.getoption("delivery"))


@pytest.fixture(scope="session")
def certificates(tmp_path_factory: pytest.TempPathFactory) -> Certificates:
    address = os.environ.get("VASTCDC_TEST_LISTEN", "127.0.0.1")
    return Certificates(tmp_path_factory.mktemp("certificates"), address)


@pytest.fixture(scope="session")
def postgres(certificates: Certificates) -> PostgresServer:
    server = PostgresServer(server_folder("postgres"))
    server.up()
    server.secure(certificates)
    return server


@pytest.fixture(scope="session")
def mariadb() -> MysqlServer:
    server = MysqlServer(server_folder("mysql"))
    server.up("mariadb")
    return server


def _shared(kind: type[Server], variable: str) -> str:
    """The address in the variable, or else that of one server for all processes."""
    if address := os.environ.get(variable):
        return address
    with (Path(os.environ[SHARED_DIR]) / f"{kind.script}-address").open("a+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        address = file.read()
        if not address:
            address = kind(server_folder(kind.script)).up()
            file.write(address)
    return address


@pytest.fixture(scope="session")
def shared_kafka() -> Kafka:
    return Kafka(_shared(KafkaServer, "VASTCDC_TEST_KAFKA"))


@pytest.fixture(scope="session")
def registry() -> Registry:
    return Registry(_shared(RegistryServer, "VASTCDC_TEST_REGISTRY"))


@pytest.fixture
def registry_front(registry: Registry) -> Iterator[RegistryFront]:
    with closing(RegistryFront(registry)) as made:
        yield made


@pytest.fixture(scope="session")
def own_kafka() -> KafkaServer:
    """A broker to stop or freeze. Naming this fixture makes `kafka` and `pipeline` use it."""
    server = KafkaServer(server_folder("kafka"))
    server.up()
    return server


@pytest.fixture(scope="session")
def secure_kafka(certificates: Certificates) -> SecureKafka:
    """Tests that use it belong to the xdist group "secure", so that there is only one."""
    server = SecureKafka(server_folder("kafka"))
    listeners = ["TLS:SSL", "MUTUAL:SSL", "LOGIN:SASL_PLAINTEXT", "BOTH:SASL_SSL"]
    server.up_with(certificates, *(f"--listener={listener}" for listener in listeners))
    return server


@pytest.fixture
def kafka(request: pytest.FixtureRequest) -> Kafka:
    if "own_kafka" in request.fixturenames:
        return Kafka(request.getfixturevalue("own_kafka").address)
    shared: Kafka = request.getfixturevalue("shared_kafka")
    return shared


@pytest.fixture
def source(target: str, request: pytest.FixtureRequest) -> Iterator[Source]:
    made: Source
    if target == "external":
        made = ExternalSource(EXTERNAL)
    else:
        made = THROWAWAY_SOURCES[target](
            *map(request.getfixturevalue, ["postgres", "certificates"])
        )
    with closing(made):
        yield made


@pytest.fixture
def make_source(target: str, certificates: Certificates) -> Iterator[Callable[..., PostgresSource]]:
    """Makes a new server of the target's kind with SETTING=VALUE arguments, for this test alone."""
    with ExitStack() as stack:

        def make(*settings: str) -> PostgresSource:
            server = PostgresServer(server_folder("postgres"))
            server.up(*settings)
            stack.callback(server.down)
            server.secure(certificates)
            return stack.enter_context(closing(THROWAWAY_SOURCES[target](server, certificates)))

        yield make


@pytest.fixture
def db(source: Source) -> Database:
    return source.create_database()


@pytest.fixture
def make_pipeline(
    source: Source, kafka: Kafka, delivery: str, tmp_path: Path
) -> Iterator[Callable[[Database], Pipeline]]:
    with ExitStack() as stack:

        def make(database: Database) -> Pipeline:
            folder = Path(tempfile.mkdtemp(dir=tmp_path))
            made = Pipeline(folder, source.endpoint, database, kafka, delivery)
            return stack.enter_context(closing(made))

        yield make


@pytest.fixture
def pipeline(db: Database, make_pipeline: Callable[[Database], Pipeline]) -> Pipeline:
    """Takes every table of `db`'s schema `public`. No worker runs yet."""
    return make_pipeline(db)


@pytest.fixture
def relay(source: Source, pipeline: Pipeline) -> Iterator[Relay]:
    """Stands between `pipeline` and its source."""
    if source.endpoint.tls_mode not in ("disable", "allow", "prefer"):
        pytest.skip("the relay cannot read a connection that must have TLS")
    with closing(Relay(source.endpoint)) as made:
        pipeline.connect_to(made.endpoint)
        yield made


@pytest.fixture
def kafka_relay(pipeline: Pipeline) -> Iterator[KafkaRelay]:
    """Stands between `pipeline` and its broker."""
    with closing(KafkaRelay(pipeline.kafka.address)) as made:
        pipeline.configure({"kafka.brokers": made.address.split(",")})
        yield made
