"""The figures of a benchmark run, and the targets that they are held against."""

import json
from collections.abc import Container, Iterable
from pathlib import Path
from typing import Any

GPU_PEERS = ("torch", "inductor", "jax", "cupy")

# fusemat's time over that of the fastest peer. small_triad is held against a bare launch instead.
TARGETS: dict[str, float | None] = {
    "scale": 1.02,
    "triad": 1.02,
    "chain": 1.02,
    "bias_gelu": 1.02,
    "black_scholes": 1.02,
    "adam": 1.02,
    "bias_gelu_bf16": 1.02,
    "complex_mag": 1.00,
    "mandelbrot": 1.10,
    "transpose_add": 1.02,
    "jacobi": 1.02,
    "gather_rows": 1.02,
    "dropout": 0.87,
    "sq_distance": 1.02,
    "column_dot": 1.02,
    "monte_carlo": 0.30,
    "softmax": 1.02,
    "softmax_narrow": 1.07,
    "softmax_wide": 0.78,
    "layer_norm": 1.02,
    "standardize": 0.78,
    "row_cumsum": 0.90,
    "nearest": 0.30,
    "nbody": 1.12,
    "small_triad": None,
    "cg": 0.60,
    "heat": 0.40,
}
FAST_MATH_TARGETS = {"mandelbrot": 0.95, "nbody": 0.95}
GROUP_TARGETS = {
    ("fusemat", "sort_flat"): 1.25,
    ("fusemat", "argsort_flat"): 1.10,
    ("fusemat", "sort_rows"): 0.30,
    ("fusemat", "sort_short_rows"): 0.10,
    ("fusemat", "top_k_rows"): 0.20,
    ("fusemat", "top_k_flat"): 0.20,
    ("fusemat", "median_rows"): 0.06,
    ("fusemat", "quantiles"): 0.30,
    ("fusemat", "median_filter"): 0.30,
    ("fusemat", "unique"): 1.10,
    ("fusemat", "histogram"): 0.45,
    ("fusemat", "group_mean"): 0.40,
    ("fusemat", "scatter_add"): 2.50,
    ("fusemat-fast", "scatter_add"): 1.05,
    ("fusemat", "embedding_grad"): 0.70,
    ("fusemat", "put"): 1.40,
    ("fusemat", "compress"): 0.40,
    ("fusemat", "interleave"): 1.02,
    ("fusemat", "concatenate"): 1.02,
}
PRODUCT_TARGETS = {
    "l1_distance": 0.25,
    "rbf_kernel": 0.45,
    "kernel_matvec": 0.40,
    "knn": 0.30,
    "kmeans_step": 0.65,
    "normal_equations": 0.55,
    "rotate_points": 1.02,
    "fir_255": 0.35,
    "image_filter": 0.20,
    "conv_layer_bf16": 1.00,
    "linear_gelu_bf16": 1.00,
    "swiglu_bf16": 1.02,
    "attention_bf16": 1.45,
    "attention_capped_bf16": 0.50,
    "attention_f32": 1.00,
}
# The groups that need no more than a table for each device, by their titles.
PLAIN_GROUP_TARGETS = {
    "Recurrences and solvers": {
        "tridiagonal": 0.35,
        "ema": 0.30,
        "lorenz": 0.80,
        "escape_time": 0.20,
        "envelope": 1.10,
        "biquad": 1.10,
        "solve": 1.05,
        "cholesky": 1.05,
        "eigh": 1.05,
        "solve_6x6": 0.10,
        "inverse_3x3": 0.15,
        "kalman": 0.15,
        "sparse_product": 1.00,
        "sparse_cg": 0.15,
        "sparse_long_rows": 1.10,
        "sparse_32_columns": 1.10,
    },
}
# On one thread of the CPU, fusemat's time over NumPy's or SciPy's: for each program, and their geometric mean.
CPU_TARGET, CPU_MEAN_TARGET = 1.1, 0.5
LONG_SORT_CPU_TARGETS = dict.fromkeys(("sort_flat", "argsort_flat", "unique"), 2.0)
SIMULATION_TARGETS = {
    "wave_survey": 0.25,
    "relax_residual": 0.20,
    "relax_small": 0.80,
    "gray_scott": 0.40,
    "heat_periodic_3d": 0.50,
    "maxwell_3d": 0.75,
    "lattice_gas": 0.35,
    "substitution": 0.35,
    "many_arrays": 0.15,
}


class Results:
    """The lines of some result files. Of two for one peer and workload, the later counts."""

    def __init__(self, paths: Iterable[Path]) -> None:
        lines = [json.loads(line) for path in paths for line in path.read_text().splitlines() if line.strip()]
        self.machines: list[str] = list(dict.fromkeys(line["machine"] for line in lines if "machine" in line))
        self.records: dict[tuple[str, str], dict[str, Any]] = {
            (line["peer"], line["workload"]): line for line in lines if "peer" in line
        }

    def get(self, peer: str, workload: str, field: str = "us") -> float | None:
        return self.records.get((peer, workload), {}).get(field)

    def fastest(self, workload: str, peers: Container[str] = GPU_PEERS) -> tuple[float, str] | None:
        """In any of their forms, such as torch-flash."""
        forms = [peer for peer, name in self.records if name == workload and peer.partition("-")[0] in peers]
        return min(((us, peer) for peer in forms if (us := self.get(peer, workload))), default=None)

    def ratio(self, workload: str, peer: str = "fusemat") -> float | None:
        """The time of `peer` over that of the fastest GPU peer."""
        us, fastest = self.get(peer, workload), self.fastest(workload)
        return us / fastest[0] if us and fastest else None

    def bandwidth(self, peer: str, workload: str) -> float | None:
        """In GB/s."""
        us, moved = self.get(peer, workload), self.get(peer, workload, "bytes")
        return moved / us / 1e3 if us and moved else None
