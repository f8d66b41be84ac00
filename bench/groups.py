"""The peers' forms of the workloads in groups.cpp."""

from types import SimpleNamespace

from inputs import Workload, keys


def workloads(x: SimpleNamespace, shrink: int) -> dict[str, Workload]:
    n, scattered, places, tokens, words = (size >> 2 * shrink for size in (1 << 26, 1 << 24, 1 << 20, 65536, 50257))

    def group_mean(values, groups):
        return x.bincount(groups, values, 1000) / x.bincount(groups, None, 1000)

    return {
        "histogram": (x.formula(lambda a: x.histogram(a, 256, 0.5, 1.5)), [(n,)]),
        "group_mean": (x.formula(group_mean), [(n,), keys(n, 1000)]),
        "scatter_add": (x.formula(lambda v, i: x.added((places,), i, v)), [(scattered,), keys(scattered, places)]),
        "embedding_grad": (x.formula(lambda g, i: x.added((words, 768), i, g)), [(tokens, 768), keys(tokens, words)]),
        "put": (x.formula(lambda v, i: x.put(x.zeros_like(v), i, v)), [(scattered,), keys(scattered, scattered)]),
        "compress": (lambda a: a[a > 1], [(n,)]),
        "interleave": (x.formula(lambda *parts: x.stack(parts, 1)), [(scattered,)] * 3),
        "concatenate": (x.formula(lambda *parts: x.concatenate(parts, 1)), [(8192 >> 2 * shrink, 128)] * 64),
    }
