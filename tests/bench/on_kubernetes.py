"""The Kubernetes figures of docs/performance.md: `make bench-cluster`, in about ten minutes."""

import argparse
import os
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from cluster.cdc import Cdc
from cluster.kubernetes import Pod
from cluster.site import Release, Site, new_site
from harness.database import Database
from harness.load import Load
from harness.servers import PostgresServer
from harness.source import Source
from harness.wait import wait_for


@contextmanager
def timed(samples: list[float]) -> Iterator[None]:
    start = time.monotonic()
    yield
    samples.append(time.monotonic() - start)


def lose_worker(cdc: Cdc, lose: Callable[[], None], marker: int) -> None:
    """Returns when a row arrives that was written after the old worker's connection had ended."""
    sender = "SELECT active_pid FROM pg_replication_slots"
    old = cdc.database.value(sender)
    lose()
    wait_for("the old worker to let go", lambda: cdc.database.value(sender) != old)
    cdc.database.insert(marker, table="marks")
    wait_for("the next row", lambda: marker in cdc.delivered("marks"))


def time_one_pipeline(cdc: Cdc, samples: dict[str, list[float]]) -> None:
    cdc.database.execute("TRUNCATE t, marks")
    with Load(cdc.database):
        with timed(samples["kubectl apply to the first row"]):
            cdc.apply({"checkpoint.interval": None})
            wait_for("the first row", cdc.delivered)
        cdc.wait_until_ready()
        pod = cdc.pod()
        with timed(samples["pod deleted to the next row"]):
            lose_worker(cdc, pod.delete, 1)
        cdc.wait_until_ready()
        pod = cdc.pod()
        with timed(samples["worker killed to the next row"]):
            lose_worker(cdc, lambda: pod.signal("SIGKILL"), 2)
    cdc.delete()
    cdc.wait_until_gone()


def processor_seconds(operator: Pod) -> float:
    fields = operator.kubectl("exec", "--", "cat", "/proc/1/stat").split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def weigh_operator(release: Release, model: Cdc, count: int, seconds: int) -> None:
    resource = model.resource({"paused": True})
    copies = [resource | {"metadata": {"name": f"paused-{n}"}} for n in range(count)]

    def all_paused() -> bool:
        time.sleep(2)  # The list is large.
        found = model.cluster.select("cdcpipelines", model.namespace)
        conditions = [c for p in found for c in p["status"].get("conditions", [])]
        return sum(c["type"] == "Ready" and c["reason"] == "Paused" for c in conditions) == count

    start = time.monotonic()
    model.cluster.apply(model.namespace, model.secret(), *copies)
    wait_for("all pipelines to be paused", all_paused, timeout=900)
    print(f"{count} paused pipelines provisioned in {time.monotonic() - start:.0f} s")

    operator = release.leader()
    before, start = processor_seconds(operator), time.monotonic()
    time.sleep(seconds)
    share = (processor_seconds(operator) - before) / (time.monotonic() - start)
    print(f"the operator over the next {seconds} s: {share:.2%} of a core")
    status = operator.kubectl("exec", "--", "cat", "/proc/1/status")
    sizes = dict(line.split()[:2] for line in status.splitlines() if line.startswith("Vm"))
    resident, peak = (int(sizes[name]) / 1024 for name in ("VmRSS:", "VmHWM:"))
    print(f"its resident memory: {resident:.1f} MiB, and {peak:.1f} MiB at the peak")


def measure(site: Site, source: Source, db: Database, options: argparse.Namespace) -> None:
    db.create_table()
    db.create_table("marks")
    release = Release(site, {"logLevel": "info"})
    release.leader()
    samples: dict[str, list[float]] = defaultdict(list)
    for _ in range(options.rounds):
        time_one_pipeline(Cdc(site, release.namespace, db, source.endpoint), samples)
    for what, times in samples.items():
        median, spread = statistics.median(times), f"{min(times):.1f} to {max(times):.1f}"
        print(f"{what}: median {median:.1f} s, {spread} s in {len(times)} rounds")
    print(f"load average so far: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    model = Cdc(site, release.namespace, db, source.endpoint)
    weigh_operator(release, model, options.pipelines, options.seconds)
    print(f"load average: {os.getloadavg()[1]:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--pipelines", type=int, default=200)
    # A paused pipeline's slot is measured every 300 s, and the window must cover that work.
    parser.add_argument("--seconds", type=int, default=300)
    options = parser.parse_args()
    with new_site() as site:
        server = PostgresServer(site.folder / "postgres")
        try:
            with closing(Source(server.up(f"max_replication_slots={options.pipelines}"))) as source:
                measure(site, source, source.create_database(), options)
        finally:
            server.down()


if __name__ == "__main__":
    main()
