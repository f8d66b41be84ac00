"""The programs of simulations.hpp, each in the fastest ordinary way to write it for any peer.

Of the adapter `x` they use `put(a, where, value)`, which writes to `a` or to a copy and returns that; `copy`, which
protects an array from `put`; `loop(turns, body, state)`, which runs `body(turn, state)`; `step`, which compiles one
turn; `program`, which compiles or records a whole loop; and `formula`, which compiles a program that has none.
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from inputs import Workload, shrunk

BEFORE, INSIDE, AFTER, ALL = slice(None, -2), slice(1, -1), slice(2, None), slice(None)
INTERIOR = (INSIDE, INSIDE)
Program = Callable[..., Any]


def sum_of_neighbours(u: Any) -> Any:
    return u[BEFORE, INSIDE] + u[AFTER, INSIDE] + u[INSIDE, BEFORE] + u[INSIDE, AFTER]


def laplacian(u: Any) -> Any:
    return sum_of_neighbours(u) - 4 * u[INTERIOR]


def copy_walls(x: SimpleNamespace, u: Any) -> Any:
    u = x.put(u, 0, u[1])
    u = x.put(u, -1, u[-2])
    u = x.put(u, (ALL, 0), u[:, 1])
    return x.put(u, (ALL, -1), u[:, -2])


def repeated(x: SimpleNamespace, turns: int, step: Program) -> Program:
    """For a `step` from its arguments to a tuple of the next."""
    step = x.step(step)
    return lambda *state: x.loop(turns, lambda _, state: step(*state), state)


def wave_survey(x: SimpleNamespace) -> Program:
    @x.step
    def step(old, u, speed, pulse):
        new = x.put(old, INTERIOR, 2 * u[INTERIOR] - old[INTERIOR] + 0.1 * speed[INTERIOR] * laplacian(u))
        source = (100, (u.shape[1] + 1) // 2)
        return copy_walls(x, x.put(new, source, new[source] + pulse))

    def run(old, u, speed, pulses, trace):
        def turn(k, state):
            old, u, trace = state
            new = step(old, u, speed, pulses[k])
            return u, new, x.put(trace, k, new[8])

        return x.loop(64, turn, (x.copy(old), x.copy(u), x.copy(trace)))

    return run


def relaxed(x: SimpleNamespace, u: Any, source: Any) -> Any:
    return copy_walls(x, x.put(x.copy(u), INTERIOR, 0.25 * (sum_of_neighbours(u) - source[INTERIOR])))


def relax_residual(x: SimpleNamespace) -> Program:
    @x.step
    def step(u, source):
        new = relaxed(x, u, source)
        return new, abs(new - u).max()

    def run(u, source, history):
        def turn(k, state):
            u, history = state
            new, change = step(u, source)
            return new, x.put(history, k, change)

        return x.loop(48, turn, (u, x.copy(history)))

    return run


def relax_small(x: SimpleNamespace) -> Program:
    run = repeated(x, 500, lambda u, source: (relaxed(x, u, source), source))
    return lambda u, source: run(u, source)[:1]


def gray_scott(x: SimpleNamespace) -> Program:
    def spread(a):
        return x.roll(a, 1, 0) + x.roll(a, -1, 0) + x.roll(a, 1, 1) + x.roll(a, -1, 1) - 4 * a

    def step(u, v):
        reaction = u * v * v
        return (
            u + 0.1 * (0.16 * spread(u) - reaction + 0.035 * (1 - u)),
            v + 0.1 * (0.08 * spread(v) + reaction - 0.1 * v),
        )

    return repeated(x, 40, step)


def heat_periodic_3d(x: SimpleNamespace) -> Program:
    def step(u):
        around = sum(x.roll(u, shift, axis) for axis in range(3) for shift in (1, -1))
        return (u + 0.1 * (around - 6 * u),)

    return repeated(x, 16, step)


def maxwell_3d(x: SimpleNamespace) -> Program:
    def less_curl(field, other, shift):
        def slope(of, axis):
            return x.roll(other[of], shift, axis) - other[of]

        return [field[i] - 0.5 * (slope(k, j) - slope(j, k)) for i, j, k in ((0, 1, 2), (1, 2, 0), (2, 0, 1))]

    def step(*fields):
        h = less_curl(fields[3:], fields[:3], -1)
        return (*less_curl(fields[:3], h, 1), *h)

    return repeated(x, 12, step)


def lattice_gas(x: SimpleNamespace) -> Program:
    moves = [(i, j) for i in (-1, 0, 1) for j in (-1, 0, 1)]

    def step(f):
        density = f.sum(0)
        u, v = (sum(move[k] * f[q] for q, move in enumerate(moves) if move[k]) / density for k in (0, 1))

        def settled(i, j):
            along = 3 * (i * u + j * v)
            return 4 / 9 / 4 ** (i * i + j * j) * density * (1 + along + 0.5 * along * along - 1.5 * (u * u + v * v))

        return (x.stack([x.roll(f[q] + 0.8 * (settled(*move) - f[q]), move, (0, 1)) for q, move in enumerate(moves)]),)

    return repeated(x, 12, step)


def substitution(x: SimpleNamespace) -> Program:
    def run(a, b):
        def turn(k, solved):
            # Only a turn that is a Python number can bound a slice. The solution is still 0 beyond it.
            known = a[k, :k] @ solved[:k] if isinstance(k, int) else a[k] @ solved
            return x.put(solved, k, (b[k] - known) / a[k, k])

        return (x.loop(len(b), turn, x.zeros_like(b)),)

    return run


def many_arrays(*weights: Any) -> list[Any]:
    return [0.99 * w + 0.5 for w in weights]


def workloads(x: SimpleNamespace, shrink: int) -> dict[str, Workload]:
    square = shrunk((4096, 4096), shrink)
    side = square[0]
    loops: dict[Callable[[SimpleNamespace], Program], list[Any]] = {
        wave_survey: [square, square, square, (64,), (64, side)],
        relax_residual: [(square, "f64"), (square, "f64"), ((48,), "f64")],
        relax_small: [((128, 128), "f64")] * 2,
        gray_scott: [(side + 3, side + 3)] * 2,
        heat_periodic_3d: [shrunk((512, 512, 512), shrink)],
        maxwell_3d: [shrunk((256, 256, 256), shrink)] * 6,
        lattice_gas: [(9, *shrunk((2048, 2048), shrink))],
        substitution: [(square, "spd"), ((side,), "f64")],
    }
    return {
        **{write.__name__: (x.program(write(x)), inputs) for write, inputs in loops.items()},
        "many_arrays": (x.formula(many_arrays), [shrunk((500 * k,), shrink, (1000,)) for k in range(200)]),
    }
