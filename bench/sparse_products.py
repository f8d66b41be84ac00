"""The workloads in sparse_products.cpp, for CuPy and SciPy. Each matrix is made in its workload's first call."""

import functools
import importlib
import math
from types import SimpleNamespace

from inputs import Workload


def workloads(x: SimpleNamespace, shrink: int) -> dict[str, Workload]:
    if not hasattr(x, "sparse"):
        return {}
    xp, sparse = map(importlib.import_module, x.sparse)

    def near_diagonal(lengths):
        """Each entry is within 4096 of the diagonal, unless its row is full."""
        n = lengths.size
        starts = xp.concatenate([xp.zeros(1, xp.int32), lengths.cumsum(dtype=xp.int32)])
        entry = xp.arange(int(starts[-1]))
        row = xp.searchsorted(starts, entry, "right") - 1
        col = xp.where(lengths[row] == n, entry - starts[row], (row + xp.random.randint(-4096, 4096, row.size)) % n)
        return sparse.coo_matrix((xp.ones(row.size, "f"), (row.astype(xp.int32), col.astype(xp.int32))), (n, n)).tocsr()

    @functools.cache
    def scattered(n):
        return near_diagonal(xp.random.randint(1, 33, n, xp.int32))

    @functools.cache
    def short_or_full(n):
        return near_diagonal(xp.where(xp.arange(n) % (n // 4) == 0, n, 4))

    @functools.cache
    def laplacian(side):
        from scipy.sparse import diags, identity, kron

        line, same = diags([-1.0, 2.0, -1.0], [-1, 0, 1], (side, side)), identity(side)
        return sparse.csr_matrix((kron(line, same, "csr") + kron(same, line, "csr")).astype("float32"))

    def conjugate_gradients(r):
        a, solution, p, before = laplacian(math.isqrt(r.size)), xp.zeros_like(r), r, r @ r
        for _ in range(100):
            q = a @ p
            length = before / (p @ q)
            solution, r = solution + length * p, r - length * q
            after = r @ r
            p, before = r + after / before * p, after
        return solution

    many, fewer = (1 << 22) >> 2 * shrink, (1 << 20) >> 2 * shrink
    return {
        "sparse_product": (lambda v: scattered(many) @ v, [(many,)]),
        "sparse_cg": (conjugate_gradients, [(fewer,)]),
        "sparse_long_rows": (lambda v: short_or_full(many) @ v, [(many,)]),
        "sparse_32_columns": (lambda b: scattered(fewer) @ b, [(fewer, 32)]),
    }
