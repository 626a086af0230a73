"""Runs the benchmarks one at a time, and prints the figures as a Markdown table. Linux only."""

import argparse
import os
import time
from pathlib import Path

from tests.benchmarks import (
    access_review,
    answers,
    apply,
    audit,
    aws,
    client,
    convergence,
    files,
    fleet,
    history,
    plot,
    requests,
    reviews,
    tenants,
)
from tests.benchmarks.population import Sizes
from tests.benchmarks.rig import note


def main():
    results = convergence.Results()
    benchmarks = {
        "reviews": lambda: reviews.throughput(options.runs),
        "apply": lambda: apply.latency(options.runs),
        "client": lambda: client.cpu(options.runs),
        "crowd": lambda: reviews.crowd(options.runs),
        "check": lambda: files.check(options.runs),
        "import": lambda: files.import_rbac(options.runs),
        "audit": lambda: audit.cluster(options.runs),
        "answers": lambda: answers.beside_parsers(options.runs),
        "growth": lambda: answers.growth(options.runs),
        "fleet": lambda: fleet.audit(options.runs),
        "history": lambda: history.questions(options.runs, options.percent),
        "recorder": lambda: history.recorder(options.percent),
        "review": lambda: access_review.review(options.runs),
        "log": audit.log,
        "irsas": lambda: aws.irsas(sizes),
        "requests": lambda: requests.under_load(sizes),
        "neighbours": lambda: tenants.neighbours(options.runs),
        "doctor": lambda: tenants.doctor(options.runs, sizes),
        "converge": lambda: convergence.side_by_side(results, options.runs, sizes),
        "scale": lambda: convergence.scaling(
            results, options.large_runs, sizes, options.idle_seconds
        ),
    }
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=benchmarks, default=list(benchmarks))
    parser.add_argument("--runs", type=int, default=3, help="runs of each measure")
    parser.add_argument("--large-runs", type=int, default=1, help="runs at 10,000 resources")
    parser.add_argument("--idle-seconds", type=int, default=120, help="how long to watch at rest")
    parser.add_argument(
        "--percent",
        type=int,
        choices=range(10, 101, 10),
        default=100,
        help="of each number of resources, for a quick trial that no target applies to",
    )
    parser.add_argument("--plot", type=Path, help="where to draw time and memory against size")
    options = parser.parse_args()
    sizes = Sizes(*(size * options.percent // 100 for size in Sizes()))

    note(f"{len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.1f}")
    print("| Measure | Result | Target | Met |\n|---|---|---|---|")
    for name in options.only:
        started = time.monotonic()
        for each in benchmarks[name]():
            met = "yes" if each.met else "**no**"
            print(f"| {each.measure} | {each.result} | {each.target} | {met} |", flush=True)
        note(f"{name} took {time.monotonic() - started:.0f} s")
    if options.plot:
        convergence.between(results, sizes)
        plot.draw(results, options.plot)


main()
