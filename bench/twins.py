#!/usr/bin/env python3
"""Run the simulations in fusemat and in NumPy on the same inputs, and compare every element of their results."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import peers
from adapters import numpy_peer
from inputs import Workload, harness_input, typed

# Element-wise operations round alike in both, so only a program that adds up an axis may differ in any bit.
TOLERANCES = {"lattice_gas": 1e-5, "substitution": 1e-14}


def difference(workload: Workload, saved: Path) -> float:
    """The largest, as a share of the largest element."""
    simulation, specs = workload
    results = simulation(*(harness_input(place, *typed(spec)) for place, spec in enumerate(specs)))
    expected = np.concatenate([result.ravel() for result in results])
    return float(abs(np.fromfile(saved) - expected).max() / abs(expected).max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", help="the path of fusemat_bench")
    parser.add_argument("groups", nargs="+", choices=[group for group in peers.GROUPS if "simulations" in group])
    parser.add_argument("--shrink", type=int, choices=range(6), default=5, help="arrays 4**SHRINK times smaller")
    options = parser.parse_args()

    differing = []
    for group in options.groups:
        with tempfile.TemporaryDirectory() as folder:
            chosen = ["--peer", "fusemat", "--group", group, "--shrink", str(options.shrink)]
            subprocess.run([options.bench, *chosen, "--once", "--save", folder], check=True)
            for name, workload in peers.GROUPS[group](numpy_peer(), options.shrink).items():
                share = difference(workload, Path(folder, name))
                print(f"{name:22}" + (f"differs from NumPy by {share:.1e}" if share else "equals NumPy"), flush=True)
                if not share <= TOLERANCES.get(name.removesuffix("_odd"), 0):
                    differing.append(name)
    if differing:
        sys.exit(f"FAILED: {', '.join(differing)}")


if __name__ == "__main__":
    main()
