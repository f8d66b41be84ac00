"""One interface to PyTorch, JAX, CuPy and NumPy, over which each workload is written once."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import order
import products
from formulas import STEPS
from inputs import DEFINITE, positive_definite

# The functions that every peer has under one name.
COMMON = ("tanh", "sqrt", "log", "exp", "conj", "where", "roll", "stack", "concatenate", "zeros_like")


def looped(step: Callable[..., Any], steps: int) -> Callable[..., Any]:
    def run(*state):
        for _ in range(steps):
            state = step(*state)
        return state

    return run if steps > 1 else step


def unchanged(value: Any) -> Any:
    return value


def put(a: Any, where: Any, value: Any) -> Any:
    a[where] = value
    return a


def loop(turns: int, body: Callable[[int, Any], Any], state: Any) -> Any:
    for turn in range(turns):
        state = body(turn, state)
    return state


def torch_peer(compiled: bool) -> SimpleNamespace:
    import torch as t

    def make(shape, kind):
        if kind == "perm":
            return t.randperm(shape[0], device="cuda", dtype=t.int32)
        if kind.isdigit():
            return t.randint(int(kind), shape, device="cuda", dtype=t.int32)
        if kind in DEFINITE:
            return positive_definite(make(shape, DEFINITE[kind]), t.eye(shape[-1], device="cuda"))
        dtype = {"f32": t.float32, "f64": t.float64, "bf16": t.bfloat16, "c64": t.complex64}[kind]
        return t.rand(shape, device="cuda", dtype=dtype) + 0.5

    built_in: dict[str, Callable[..., Any]] = {  # what a PyTorch user would call: its hand-written kernels
        "triad": lambda a, b: t.add(a, b, alpha=3),
        "dropout": lambda a: t.nn.functional.dropout(a, 0.1),
        "layer_norm": lambda a, g, b: t.nn.functional.layer_norm(a, g.shape, g, b),
        **dict.fromkeys(("softmax", "softmax_wide", "softmax_narrow"), lambda a: a.softmax(1)),
    }

    def jit(f):
        return t.compile(f, dynamic=False) if compiled else f

    def prepare(name, f):
        t.compiler.reset()
        step = jit(f) if compiled else built_in.get(name, f)
        run = looped(step, STEPS.get(name, 1))
        return replayed(run) if compiled and name in STEPS else run

    def replayed(run):  # the whole loop as one CUDA graph: an expert's best
        graph = t.cuda.CUDAGraph()
        outputs: list[Any] = []

        def call(*inputs):
            if not outputs:
                run(*inputs)
                with t.cuda.graph(graph):
                    outputs.extend(run(*inputs))
            graph.replay()
            return outputs

        return call

    def with_interior(a, values):
        a = a.clone()
        a[1:-1, 1:-1] = values
        return a

    return SimpleNamespace(
        **{n: getattr(t, n) for n in (*COMMON, "rsqrt", "erf")},
        with_interior=with_interior,
        pad=lambda a: t.nn.functional.pad(a, (1, 1, 1, 1)),
        make=make,
        prepare=prepare,
        put=put,
        added=lambda shape, i, v: v.new_zeros(shape).index_add_(0, i, v),
        bincount=t.bincount,
        histogram=t.histc,
        order={} if compiled else order.in_torch(t),  # compiled, it calls the same kernels
        products=lambda: products.in_torch(t, compiled, jit),
        multiplied_bf16="bf16",
        copy=t.clone,
        loop=loop,
        step=jit,
        formula=jit,
        program=replayed if compiled else unchanged,
        use_doubles=lambda: None,
        wait=lambda _: t.cuda.synchronize(),
        to_f32=lambda a: a.float(),
        like=lambda a, b: a.to(b.dtype),
        sum=lambda a, k: a.sum(k, keepdim=True),
        max=lambda a, k: a.amax(k, keepdim=True),
        uniform=lambda a, shape, _: t.rand(shape, device="cuda"),
    )


def jax_peer() -> SimpleNamespace:
    import jax
    import jax.numpy as j

    def make(shape, kind):
        key = jax.random.key(1)
        if kind == "perm":
            return jax.random.permutation(key, shape[0])
        if kind.isdigit():
            return jax.random.randint(key, shape, 0, int(kind), j.int32)
        if kind in DEFINITE:
            return positive_definite(make(shape, DEFINITE[kind]), j.eye(shape[-1], dtype=j.float32))
        dtype = {"f32": j.float32, "f64": j.float64, "bf16": j.bfloat16, "c64": j.complex64}[kind]
        return jax.block_until_ready((jax.random.uniform(key, shape) + 0.5).astype(dtype))

    def uniform(a, shape, stream):  # seeded from an input, so that nothing folds at compile time
        return jax.random.uniform(jax.random.key(a.ravel()[0].astype(j.int32) + stream), shape)

    def prepare(name, f):
        if name not in STEPS:
            return jax.jit(f)
        return jax.jit(lambda *s: jax.lax.fori_loop(0, STEPS[name], lambda _, s: f(*s), s))

    return SimpleNamespace(
        **{n: getattr(j, n) for n in COMMON},
        erf=jax.scipy.special.erf,
        rsqrt=jax.lax.rsqrt,
        make=make,
        prepare=prepare,
        put=lambda a, where, value: a.at[where].set(value),
        added=lambda shape, i, v: j.zeros(shape, v.dtype).at[i].add(v),
        order=order.in_jax(jax),
        products=lambda: products.in_jax(jax),
        multiplied_bf16="bf16",
        bincount=lambda i, weights, count: j.bincount(i, weights, length=count),
        histogram=lambda a, bins, low, high: j.histogram(a, bins, (low, high))[0],
        copy=unchanged,
        loop=lambda turns, body, state: jax.lax.fori_loop(0, turns, body, state),
        step=unchanged,
        formula=jax.jit,
        program=jax.jit,
        use_doubles=lambda: jax.config.update("jax_enable_x64", True),
        with_interior=lambda a, v: a.at[1:-1, 1:-1].set(v),
        pad=lambda a: j.pad(a, 1),
        wait=jax.block_until_ready,
        uniform=uniform,
        to_f32=lambda a: a.astype(j.float32),
        like=lambda a, b: a.astype(b.dtype),
        sum=lambda a, k: a.sum(k, keepdims=True),
        max=lambda a, k: a.max(k, keepdims=True),
    )


def numpy_like(xp: Any, rand: Callable[[tuple[int, ...]], Any], **own: Any) -> SimpleNamespace:
    """What NumPy and CuPy share. Neither has bfloat16, so float16 stands in for it."""

    def make(shape, kind):
        if kind == "perm":
            return xp.random.permutation(shape[0]).astype(xp.int32)
        if kind.isdigit():
            return xp.random.randint(0, int(kind), shape, xp.int32)
        if kind in DEFINITE:
            return positive_definite(make(shape, DEFINITE[kind]), xp.eye(shape[-1], dtype=xp.float32))
        dtype = {"f32": xp.float32, "f64": xp.float64, "bf16": xp.float16, "c64": xp.complex64, "u8": xp.uint8}[kind]
        return (rand(shape) + 0.5).astype(dtype)

    def added(shape, indices, values):
        totals = xp.zeros(shape, values.dtype)
        xp.add.at(totals, indices, values)
        return totals

    def with_interior(a, values):
        a = a.copy()
        a[1:-1, 1:-1] = values
        return a

    return SimpleNamespace(
        **{n: getattr(xp, n) for n in COMMON},
        make=make,
        put=put,
        added=added,
        bincount=xp.bincount,
        multiplied_bf16="f32",  # NumPy multiplies float16 without BLAS, which would be no fair rival
        histogram=lambda a, bins, low, high: xp.histogram(a, bins, (low, high))[0],
        copy=xp.copy,
        loop=loop,
        step=unchanged,
        formula=unchanged,
        program=unchanged,
        use_doubles=lambda: None,
        with_interior=with_interior,
        pad=lambda a: xp.pad(a, 1),
        to_f32=lambda a: a.astype(xp.float32),
        like=lambda a, b: a.astype(b.dtype),
        sum=lambda a, k: a.sum(k, keepdims=True),
        max=lambda a, k: a.max(k, keepdims=True),
        uniform=lambda a, shape, _: rand(shape),
        **own,
    )


def cupy_peer() -> SimpleNamespace:
    import cupy as c
    from cupyx import rsqrt
    from cupyx.scipy.special import erf

    fusable = {
        "scale",
        "triad",
        "chain",
        "bias_gelu",
        "bias_gelu_bf16",
        "black_scholes",
        "adam",
        "sq_distance",
        "small_triad",
        "mandelbrot",
    }

    def prepare(name, f):
        return c.fuse(kernel_name=name)(f) if name in fusable else looped(f, STEPS.get(name, 1))

    return numpy_like(
        c,
        lambda shape: c.random.rand(*shape, dtype=c.float32),
        erf=erf,
        rsqrt=rsqrt,
        order=order.like_numpy(c, "cupyx.scipy.ndimage"),
        sparse=("cupy", "cupyx.scipy.sparse"),
        products=products.in_cupy,
        prepare=prepare,
        wait=lambda _: c.cuda.Device().synchronize(),
    )


def numpy_peer() -> SimpleNamespace:
    import numpy as np

    def erf(a):  # NumPy has none, and only one workload should need SciPy
        from scipy import special

        return special.erf(a)

    np.seterr(all="ignore")  # mandelbrot overflows by design
    generator = np.random.default_rng(1)
    peer = numpy_like(
        np,
        lambda shape: generator.random(shape, dtype=np.float32),
        erf=erf,
        rsqrt=lambda a: 1 / np.sqrt(a),
        order=order.like_numpy(np, "scipy.ndimage"),
        sparse=("numpy", "scipy.sparse"),
        products=lambda: products.in_numpy(np),
        prepare=lambda name, f: looped(f, STEPS.get(name, 1)),
        wait=lambda _: None,
    )
    peer.to_f32 = lambda a: a.astype(np.float32, copy=False)
    peer.like = lambda a, b: a.astype(b.dtype, copy=False)
    return peer


PEERS: dict[str, Callable[[], SimpleNamespace]] = {
    "torch": lambda: torch_peer(False),
    "inductor": lambda: torch_peer(True),
    "jax": jax_peer,
    "cupy": cupy_peer,
    "numpy": numpy_peer,
}
