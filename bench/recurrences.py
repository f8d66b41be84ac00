"""The peers' forms of the workloads in recurrences.cpp."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from inputs import Shape, Workload

Forms = dict[str, Callable[..., Any]]
EMA = [0.1], [1, -0.9]
BIQUAD = [0.2, 0.4, 0.2], [1, -0.4, 0.2]
TURNS = 1000


def lorenz_step(x: Any, y: Any, z: Any, h: float = 0.002) -> tuple[Any, ...]:
    def slope(x: Any, y: Any, z: Any) -> tuple[Any, ...]:
        return 10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z

    def moved(k: Any, t: float) -> tuple[Any, ...]:
        return x + t * k[0], y + t * k[1], z + t * k[2]

    a = slope(x, y, z)
    b = slope(*moved(a, h / 2))
    c = slope(*moved(b, h / 2))
    d = slope(*moved(c, h))
    return moved([p + 2 * q + 2 * r + s for p, q, r, s in zip(a, b, c, d, strict=True)], h / 6)


def repeated(step: Callable[..., Any], turns: int) -> Callable[..., Any]:
    def run(*state: Any) -> Any:
        for _ in range(turns):
            state = step(*state)
        return state

    return run


def escape_turn(m: Any, side: int) -> Callable[..., Any]:
    x = m.linspace(-2, 1, side, dtype=m.float32)
    y = m.linspace(-1.5, 1.5, side, dtype=m.float32)[:, None]

    def turn(a: Any, b: Any, n: Any) -> tuple[Any, ...]:
        live = a * a + b * b <= 4
        return m.where(live, a * a - b * b + x, a), m.where(live, 2 * a * b + y, b), n + live

    return turn


def escape_start(m: Any, side: int) -> tuple[Any, ...]:
    return tuple(m.zeros((side, side), kind) for kind in (m.float32, m.float32, m.int32))


def eliminated(last: Any, row: Any) -> tuple[Any, Any]:
    scale = 1 / (row[1] + 4 - row[0] * last[0])
    return row[2] * scale, (row[3] - row[0] * last[1]) * scale


def filters(m: Any, lfilter: Callable[..., Any]) -> Forms:
    def by(coefficients: tuple[list[float], list[float]]) -> Callable[..., Any]:
        b, a = (m.array(own, m.float32) for own in coefficients)
        return lambda x: lfilter(b, a, x)

    return {"ema": by(EMA), "biquad": by(BIQUAD)}


def in_inductor(x: SimpleNamespace) -> Forms:
    return {"lorenz": repeated(x.formula(repeated(lorenz_step, 10)), TURNS // 10)}


def in_jax(_: SimpleNamespace) -> Forms:
    import jax
    import jax.numpy as j
    from jax import lax

    def tridiagonal(*rows: Any) -> Any:
        zero = j.zeros_like(rows[0][0])
        reduced = lax.scan(lambda last, row: (eliminated(last, row),) * 2, (zero, zero), rows, unroll=8)[1]
        return lax.scan(lambda x, row: (row[1] - row[0] * x,) * 2, zero, reduced, reverse=True, unroll=8)[1]

    def ema(x: Any) -> Any:
        return lax.associative_scan(lambda p, q: (p[0] * q[0], q[0] * p[1] + q[1]), (j.full_like(x, 0.9), 0.1 * x))[1]

    def escape_time(line: Any) -> Any:
        turn = escape_turn(j, line.size)
        a, b, n = escape_start(j, line.size)
        # From the input, or the compiler would try to work it all out.
        return lax.fori_loop(0, TURNS, lambda _, s: turn(*s), (a + 0 * line, b, n), unroll=50)[2]

    def envelope(x: Any) -> Any:
        return lax.scan(lambda level, new: (j.maximum(0.95 * level, new),) * 2, 0 * x[:, 0], x.T, unroll=8)[1].T

    forms: Forms = {
        "tridiagonal": tridiagonal,
        "ema": ema,
        "lorenz": lambda *state: lax.fori_loop(0, TURNS, lambda _, s: lorenz_step(*s), state, unroll=4),
        "escape_time": escape_time,
        "envelope": envelope,
    }
    return {name: jax.jit(form) for name, form in forms.items()}


def in_cupy(_: SimpleNamespace) -> Forms:
    import cupy
    from cupyx.scipy import signal

    return filters(cupy, signal.lfilter)


def in_numpy(_: SimpleNamespace) -> Forms:
    import numpy as np
    from scipy import signal

    def tridiagonal(*rows: Any) -> Any:
        reduced = [(0, 0)]
        for row in zip(*rows, strict=True):
            reduced.append(eliminated(reduced[-1], row))
        x = np.empty_like(rows[3])
        below = 0
        for k in reversed(range(len(x))):
            x[k] = below = reduced[k + 1][1] - reduced[k + 1][0] * below
        return x

    def envelope(x: Any) -> Any:
        levels = x.T.copy()
        for k in range(1, len(levels)):
            np.maximum(0.95 * levels[k - 1], levels[k], out=levels[k])
        return levels.T

    return {
        **filters(np, signal.lfilter),
        "tridiagonal": tridiagonal,
        "lorenz": repeated(lorenz_step, TURNS),
        "escape_time": lambda line: repeated(escape_turn(np, line.size), TURNS)(*escape_start(np, line.size))[2],
        "envelope": envelope,
    }


FORMS = {"inductor": in_inductor, "jax": in_jax, "cupy": in_cupy, "numpy": in_numpy}


def workloads(x: SimpleNamespace, shrink: int) -> dict[str, Workload]:
    def fewer(count: int) -> int:
        return count >> 2 * shrink

    inputs: dict[str, list[Shape]] = {
        "tridiagonal": [(256, fewer(1 << 18))] * 4,
        "ema": [(fewer(1 << 26),)],
        "lorenz": [(fewer(1 << 20) >> shrink,)] * 3,
        "escape_time": [(max(64, fewer(4096)),)],
        "envelope": [(fewer(100_000), 999)],
        "biquad": [(64, fewer(960_000))],
    }
    return {name: (form, inputs[name]) for name, form in FORMS.get(x.peer, lambda _: {})(x).items()}
