#!/usr/bin/env python3
"""Print benchmark results beside their targets, as Markdown tables. Tables with no figures are left out."""

import argparse
import statistics
from collections.abc import Container, Iterable, Sequence
from pathlib import Path

import chart
from results import (
    CPU_MEAN_TARGET,
    CPU_TARGET,
    FAST_MATH_TARGETS,
    GPU_PEERS,
    GROUP_TARGETS,
    LONG_SORT_CPU_TARGETS,
    PLAIN_GROUP_TARGETS,
    PRODUCT_TARGETS,
    SIMULATION_TARGETS,
    TARGETS,
    Results,
)

ODD_ALLOWANCE = 1.1  # an odd variant may be this much further from the peers
ODD_PRODUCT_ALLOWANCE = 1.25  # likewise, but from the ratio that the product itself has
TARGET_COLUMNS = ("Workload", "Kernels", "fusemat, µs", "Fastest peer, µs", "Ratio", "Target", "")


def number(value: float | None, digits: int = 2) -> str:
    return "" if value is None else f"{value:.{digits}f}"


def quotient(a: float | None, b: float | None) -> float | None:
    return a / b if a and b else None


def verdict(value: float | None, most: float | None) -> str:
    if value is None or most is None:
        return ""
    return "met" if value <= most else "**missed**"


def table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    if not rows:
        return
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]
    print(f"\n## {title}\n")
    for row in (header, ["-" * width for width in widths], *rows):
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) + " |")


def target_row(results: Results, peer: str, workload: str, target: float | None, allowance: float) -> list[str]:
    record, fastest, ratio = results.records[peer, workload], results.fastest(workload), results.ratio(workload, peer)
    if target is None:
        bare = results.get("bare-launch", workload)
        most = bare and (bare + 1) * allowance
        aim = [f"{most:.2f} µs" if most else "", verdict(record["us"], most)]
    else:
        aim = [number(target * allowance), verdict(ratio, target * allowance)]
    too_many = 0 < record["most_kernels"] < record["kernels"]
    return [
        workload + (", FastMath" if peer == "fusemat-fast" else ""),
        f"**{record['kernels']}**, not {record['most_kernels']}" if too_many else str(record["kernels"]),
        number(record["us"], 1),
        f"{fastest[0]:.1f} {fastest[1]}" if fastest else "",
        number(ratio),
        *aim,
    ]


def targets(results: Results, title: str, suffix: str, allowance: float) -> None:
    rows = [
        target_row(results, peer, name + suffix, aims[name], allowance)
        + [number(results.get(baseline, name + suffix), 0) for baseline in ("fusemat-unfused", "thrust")]
        for name in TARGETS
        for peer, aims in (("fusemat", TARGETS), ("fusemat-fast", FAST_MATH_TARGETS))
        if results.get(peer, name + suffix)
    ]
    table(title, [*TARGET_COLUMNS, "Unfused, µs", "Thrust, µs"], rows)
    if ratios := [ratio for name in TARGETS if (ratio := results.ratio(name + suffix))]:
        mean, target = statistics.geometric_mean(ratios), 0.85 * allowance
        outcome = verdict(mean, target) if len(ratios) == len(TARGETS) else "incomplete"
        print(f"\nGeometric mean of {len(ratios)} ratios: {mean:.3f} (target {target:.3f}, {outcome})")


def programs(results: Results, title: str, aims: dict[str, float], suffix: str = "", allowance: float = 1) -> None:
    rows = [
        target_row(results, "fusemat", name + suffix, target, allowance)
        for name, target in aims.items()
        if results.get("fusemat", name + suffix)
    ]
    table(title, TARGET_COLUMNS, rows)


def groups(results: Results) -> None:
    rows = [
        target_row(results, peer, name, target, 1)
        for (peer, name), target in GROUP_TARGETS.items()
        if results.get(peer, name)
    ]
    table("Order and groups", TARGET_COLUMNS, rows)


def simulations_of(results: Results, peer: str) -> list[str]:
    """The names of those that `peer` has timed."""
    return [name for (by, name), record in results.records.items() if by == peer and {"us", "ideal_bytes"} <= {*record}]


def more_simulations(results: Results) -> None:
    rows = []
    for name in simulations_of(results, "fusemat"):
        if name.removesuffix("_odd") not in SIMULATION_TARGETS:
            record = results.records["fusemat", name]
            speed = record["ideal_bytes"] / record["us"] / 1e3
            rows.append([name, str(record["kernels"]), number(record["us"], 0), number(speed, 0)])
    table("More simulations", ["Workload", "Kernels", "fusemat, µs", "GB/s, at one ideal pass a step"], rows)


def beside_numpy(results: Results, title: str, names: Iterable[str], in_mean: Container[str]) -> None:
    rows, ratios = [], []
    for name in names:
        ours, fastest = results.get("fusemat-cpu1", name), results.fastest(name, ["numpy"])
        numpy = fastest[0] if fastest else None
        ratio, target = quotient(ours, numpy), LONG_SORT_CPU_TARGETS.get(name, CPU_TARGET)
        if ours:
            rows.append(
                [name, number(ours, 0), number(numpy, 0), number(ratio), number(target), verdict(ratio, target)]
            )
        if ratio and name in in_mean:
            ratios.append(ratio)
    table(f"{title} on the CPU, one thread", ["Workload", "fusemat, µs", "NumPy, µs", "Ratio", "Target", ""], rows)
    if ratios:
        mean = statistics.geometric_mean(ratios)
        outcome = f"target {CPU_MEAN_TARGET}, {verdict(mean, CPU_MEAN_TARGET)}"
        print(f"\nGeometric mean of the {len(ratios)} that have targets: {mean:.3f} ({outcome})")


def programs_on_cpu(results: Results) -> None:
    beside_numpy(results, "Simulations", simulations_of(results, "fusemat-cpu1"), SIMULATION_TARGETS)
    names = [name for peer, name in GROUP_TARGETS if peer == "fusemat"]
    beside_numpy(results, "Order and groups", names, names)
    beside_numpy(results, "Products", PRODUCT_TARGETS, PRODUCT_TARGETS)
    for title, aims in PLAIN_GROUP_TARGETS.items():
        beside_numpy(results, title, aims, aims)


def first_calls(results: Results) -> None:
    rows = []
    for peer, target in {"fusemat": 70, "fusemat-cached": 2, **dict.fromkeys(GPU_PEERS)}.items():
        if times := [ms for name in TARGETS if (ms := results.get(peer, name, "first_ms")) is not None]:
            median = statistics.median(times)
            rows.append([peer, number(median, 1), number(max(times), 0), number(target, 0), verdict(median, target)])
    table("First call", ["Peer", "Median, ms", "Longest, ms", "Target, ms", ""], rows)


def percent_of(bandwidth: float | None, copy: float | None) -> str:
    fraction = quotient(bandwidth, copy)
    return "" if fraction is None else f"{fraction:.0%}" if fraction >= 0.7 else f"**{fraction:.0%}**"


def sweep(results: Results) -> None:
    copy = results.bandwidth("device-copy", "copy") or results.bandwidth("fusemat", "copy")

    def share(workload: str) -> str:
        return percent_of(results.bandwidth("fusemat", workload), copy)

    lengths = [name.removeprefix("row_sum_") for _, name in results.records if name.startswith("row_sum_")]
    rows = [[n, *(share(f"{f}_{n}") for f in ("row_sum", "column_sum", "softmax"))] for n in dict.fromkeys(lengths)]
    title = f"Share of copy bandwidth ({number(copy, 0)} GB/s); the target is 70%"
    table(title, ["Row length", "Row sum", "Column sum", "Softmax"], rows)


def layouts(results: Results) -> None:
    peer = "fusemat-layouts"
    copy = results.bandwidth(peer, "add_one")
    names = dict.fromkeys(name.removesuffix("_bytes") for by, name in results.records if by == peer)
    rows = [[name, *(percent_of(results.bandwidth(peer, name + of), copy) for of in ("", "_bytes"))] for name in names]
    title = f"Layouts, beside a plain copy ({number(copy, 0)} GB/s); the target is 70%"
    table(title, ["Layout", "Floats", "Bytes"], rows)


def libraries(results: Results) -> None:
    transfers = (("pinned-copy", "host-copy"), 1 / 0.8)  # held against the slower of the two
    rivals = {
        "upload": transfers,
        "download": transfers,
        "uniform": (("curand",), None),
        "normal": (("curand",), None),
        "matmul": (("cublaslt",), 1.03),
    }
    rows = []
    for name, (peers, target) in rivals.items():
        ours, theirs = results.get("fusemat", name), {p: us for p in peers if (us := results.get(p, name))}
        if ours and theirs:
            ratio = ours / max(theirs.values())
            others = ", ".join(f"{us:.0f} {peer}" for peer, us in theirs.items())
            rows.append([name, number(ours, 0), others, number(ratio), number(target), verdict(ratio, target)])
    table("Beside CUDA's libraries", ["Workload", "fusemat, µs", "Baseline, µs", "Ratio", "Target", ""], rows)


def stencils(results: Results) -> None:
    rows = []
    for (peer, name), loop in results.records.items():
        if peer == "fusemat-loop":
            single = results.get("fusemat-single-steps", name)
            times = [number(loop["us"], 0), number(single, 0), number(quotient(single, loop["us"]), 1)]
            rows.append([*name.removeprefix("stencil_").rsplit("_", 1), str(loop["kernels"]), *times])
    table(
        "Other stencils, 24 steps", ["Stencil", "Side", "Kernels", "Plain loop, µs", "Single steps, µs", "Gain"], rows
    )


def cpu(results: Results) -> None:
    rows = []
    for name in TARGETS:
        one, two, eigen, numpy = (results.get(p, name) for p in ("fusemat-cpu1", "fusemat-cpu2", "eigen", "numpy"))
        if one:
            ratio = quotient(one, eigen)
            times = [number(us, 1) for us in (one, eigen, numpy)]
            rows.append([name, *times, number(ratio), verdict(ratio, 1.1), number(quotient(one, two))])
    header = ["Workload", "fusemat, µs", "Eigen, µs", "NumPy, µs", "Ratio to Eigen", "1.10", "Gain from two threads"]
    table("CPU, one thread", header, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="JSON lines; later lines replace earlier ones")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="also draw the 27 workloads")
    options = parser.parse_args()

    results = Results(options.files)
    print(*results.machines, sep="\n")
    targets(results, "Workloads", "", 1)
    targets(results, "Odd variants", "_odd", ODD_ALLOWANCE)
    programs(results, "Simulations", SIMULATION_TARGETS)
    programs(results, "Their odd variants", SIMULATION_TARGETS, "_odd", ODD_ALLOWANCE)
    more_simulations(results)
    groups(results)
    programs(results, "Products", PRODUCT_TARGETS)
    reached = {name: results.ratio(name) or target for name, target in PRODUCT_TARGETS.items()}
    programs(results, "Products with every extent less one", reached, "_odd", ODD_PRODUCT_ALLOWANCE)
    for title, aims in PLAIN_GROUP_TARGETS.items():
        programs(results, title, aims)
    first_calls(results)
    sweep(results)
    layouts(results)
    libraries(results)
    stencils(results)
    cpu(results)
    programs_on_cpu(results)
    if seconds := results.get("g++ -O2", "build", "seconds"):
        print(f"\nAll workloads compile in {seconds:.1f} s with g++ -O2 (target 15 s, {verdict(seconds, 15)})")
    failures = [[*key, record["error"].split("\n")[0]] for key, record in results.records.items() if "error" in record]
    table("Failures", ["Peer", "Workload", "Cause"], failures)
    if options.chart:
        options.chart.write_text(chart.svg(results))


if __name__ == "__main__":
    main()
