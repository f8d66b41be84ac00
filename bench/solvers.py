"""The peers' forms of the workloads in solvers.cpp. A name with a slash is one more way to write the same workload."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from inputs import Input, Workload

Form = Callable[..., Any]
Forms = dict[str, Form]


def kalman_by(eye: Form, solve: Form) -> Form:
    def kalman(x: Any, p: Any, z: Any, f: Any, h: Any) -> Any:
        x, p = f @ x, f @ p @ f.T + 0.01 * eye(6)
        hp = h @ p
        gain = solve(hp @ h.T + eye(3), hp).swapaxes(1, 2)
        return x + gain @ (z - h @ x), p - gain @ hp

    return kalman


def like_numpy(m: Any, **where: str) -> Forms:
    return {
        "solve": m.linalg.solve,
        "cholesky": m.linalg.cholesky,
        "eigh": m.linalg.eigh,
        "solve_6x6": m.linalg.solve,
        "inverse_3x3": m.linalg.inv,
        "kalman": kalman_by(lambda n: m.eye(n, dtype=m.float32, **where), m.linalg.solve),
    }


def in_torch(x: SimpleNamespace) -> Forms:
    """Compiled, the others call the same kernels."""
    import torch as t

    unchecked = kalman_by(lambda n: t.eye(n, device="cuda"), lambda a, b: t.linalg.solve_ex(a, b)[0])
    return {**(like_numpy(t, device="cuda") if x.peer == "torch" else {}), "kalman": x.formula(unchecked)}


def in_jax(x: SimpleNamespace) -> Forms:
    import jax

    x.use_doubles()
    jax.config.update("jax_default_matmul_precision", "highest")
    return {name: jax.jit(form) for name, form in like_numpy(jax.numpy).items()}


def in_cupy(_: SimpleNamespace) -> Forms:
    import cupy

    return like_numpy(cupy)


def in_numpy(_: SimpleNamespace) -> Forms:
    import numpy
    from scipy import linalg

    return {
        **like_numpy(numpy),
        "solve/scipy": lambda a, b: linalg.lu_solve(linalg.lu_factor(a, check_finite=False), b, check_finite=False),
        "cholesky/scipy": lambda a: linalg.cholesky(a, lower=True, check_finite=False),
        "eigh/scipy": lambda a: linalg.eigh(a, check_finite=False, driver="evd"),
    }


FORMS = {"torch": in_torch, "inductor": in_torch, "jax": in_jax, "cupy": in_cupy, "numpy": in_numpy}


def inputs_of(shrink: int) -> dict[str, list[Input]]:
    def square(side: int) -> Input:
        return (side >> shrink, side >> shrink), "spd"

    def batch(count: int, rows: int, cols: int) -> Input:
        return (count >> 2 * shrink, rows, cols), "spd32" if rows == cols else "f32"

    tracks = [batch(1 << 18, *shape) for shape in ((6, 1), (6, 6), (3, 1))]
    return {
        "solve": [square(4096), ((4096 >> shrink, 16), "f64")],
        "cholesky": [square(8192)],
        "eigh": [square(2048)],
        "solve_6x6": [batch(1 << 20, 6, 6), batch(1 << 20, 6, 1)],
        "inverse_3x3": [batch(1 << 22, 3, 3)],
        "kalman": [*tracks, ((6, 6), "f32"), ((3, 6), "f32")],
    }


def workloads(x: SimpleNamespace, shrink: int) -> dict[str, Workload]:
    inputs = inputs_of(shrink)
    return {key: (form, inputs[key.partition("/")[0]]) for key, form in FORMS[x.peer](x).items()}
