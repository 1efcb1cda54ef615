"""`make bench`: runs the named scenarios, or all, and writes their tables and chart."""

import sys

from bench import report
from bench.scenarios import SCENARIOS, Table
from bench.stage import Stage
from harness.servers import ROOT

OUTPUT = ROOT / "build/bench"


def main(names: list[str]) -> None:
    if unknown := set(names) - set(SCENARIOS):
        sys.exit(f"There is no scenario {min(unknown)}. Choose from: {' '.join(SCENARIOS)}")
    OUTPUT.mkdir(parents=True, exist_ok=True)
    tables: list[Table] = []
    with Stage.set_up() as stage:
        for name in names or SCENARIOS:
            print(name, flush=True)
            made = SCENARIOS[name](stage)
            tables += made if isinstance(made, list) else [made]
            (OUTPUT / "tables.md").write_text(report.markdown(tables))
            (OUTPUT / "performance.svg").write_text(report.chart(tables))
    print(f"\n{report.markdown(tables)}\nThese tables and their chart are in {OUTPUT}.")


main(sys.argv[1:])
