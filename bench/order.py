"""The peers' forms of the workloads in order.cpp. Each peer has those that it has a call for."""

import importlib
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from inputs import Workload, keys

SHARES = [0.05, 0.5, 0.95]
SORTS = ("sort_flat", "sort_rows", "sort_short_rows")
Forms = dict[str, Callable[[Any], Any]]


def in_torch(t: Any) -> Forms:
    return {
        **dict.fromkeys(SORTS, t.sort),
        "argsort_flat": lambda a: t.argsort(a, stable=True),
        "top_k_rows": lambda a: a.topk(50),
        "top_k_flat": lambda a: a.topk(100),
        "median_rows": lambda a: a.median(1),
        "unique": t.unique,
    }


def in_jax(jax: Any) -> Forms:
    j = jax.numpy
    forms: Forms = {
        **dict.fromkeys(SORTS, j.sort),
        "argsort_flat": j.argsort,
        "top_k_rows": lambda a: jax.lax.top_k(a, 50),
        "top_k_flat": lambda a: jax.lax.top_k(a, 100),
        "median_rows": lambda a: j.median(a, 1),
        "quantiles": lambda a: j.quantile(a, j.array(SHARES, j.float32)),
    }
    return {name: jax.jit(form) for name, form in forms.items()}


def like_numpy(xp: Any, filters: str) -> Forms:
    """For NumPy and CuPy. The module of `filters` is imported only if it is needed."""

    def top(a, k):
        places = xp.argpartition(a, -k)[..., -k:]
        places = xp.take_along_axis(places, xp.argsort(-xp.take_along_axis(a, places, -1)), -1)
        return xp.take_along_axis(a, places, -1), places

    return {
        **dict.fromkeys(SORTS, xp.sort),
        "argsort_flat": lambda a: xp.argsort(a, kind="stable"),
        "top_k_rows": lambda a: top(a, 50),
        "top_k_flat": lambda a: top(a, 100),
        "median_rows": lambda a: xp.median(a, 1),
        "quantiles": lambda a: xp.quantile(a, SHARES),
        "median_filter": lambda a: importlib.import_module(filters).median_filter(a, 5),
        "unique": xp.unique,
    }


def workloads(x: SimpleNamespace, shrink: int) -> dict[str, Workload]:
    def fewer(count: int) -> int:
        return count >> 2 * shrink

    inputs: dict[str, Any] = {
        "sort_flat": (fewer(1 << 26),),
        "argsort_flat": (fewer(1 << 24),),
        "sort_rows": (fewer(65536), 1024),
        "sort_short_rows": (fewer(1 << 22), 16),
        "top_k_rows": (fewer(4096), 50257),
        "top_k_flat": (fewer(1 << 26),),
        "median_rows": (fewer(65536), 1023),
        "quantiles": (fewer(1 << 26),),
        "median_filter": (4096 >> shrink, 4096 >> shrink),
        "unique": keys(fewer(1 << 24), fewer(1 << 20)),
    }
    return {name: (x.order[name], [spec]) for name, spec in inputs.items() if name in x.order}
