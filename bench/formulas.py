"""The peers' forms of the 27 workloads in formulas.hpp."""

import functools
from types import SimpleNamespace

from inputs import Workload, odd_shape

STEPS = {"heat": 32, "cg": 100}  # these workloads feed their outputs back in, this many times a call


def definitions(x: SimpleNamespace, shrink: int, odd: bool) -> dict[str, Workload]:
    """The 27 workloads over the adapter `x`.

    The arrays are 4 ** `shrink` times smaller than full size. `odd` takes 1 from every extent above 64.
    """

    def shape(*extents: int) -> tuple[int, ...]:
        return odd_shape(extents) if odd else extents

    n, side = 1 << (26 - 2 * shrink), 8192 >> shrink
    pairs = shape(4 * n)

    def gelu(a, bias):
        h = x.to_f32(a) + x.to_f32(bias)
        return x.like(0.5 * h * (1 + x.tanh(0.7978845608 * (h + 0.044715 * h * h * h))), a)

    def black_scholes(s, k, t):
        rate, vol = 0.02, 0.3
        spread = vol * x.sqrt(t)
        d1 = (x.log(s / k) + (rate + 0.5 * vol * vol) * t) / spread
        n1, n2 = (0.5 * (1 + x.erf(d * 0.7071067812)) for d in (d1, d1 - spread))
        strike = k * x.exp(-rate * t)
        return s * n1 - strike * n2, strike * (1 - n2) - s * (1 - n1)

    def adam(w, g, m, v):
        m = 0.9 * m + 0.1 * g
        v = 0.999 * v + 0.001 * g * g
        return w - 0.001 * m / (x.sqrt(v) + 1e-8), m, v

    def softmax(a):
        e = x.exp(a - x.max(a, 1))
        return e / x.sum(e, 1)

    def layer_norm(a, gain, bias):
        c = a - x.sum(a, 1) / a.shape[1]
        return c / x.sqrt(x.sum(c * c, 1) / a.shape[1] + 1e-5) * gain + bias

    def standardize(a):
        c = a - x.sum(a, 0) / a.shape[0]
        return c / x.sqrt(x.sum(c * c, 0) / a.shape[0])

    def monte_carlo(a):
        u, v = x.uniform(a, pairs, 0), x.uniform(a, pairs, 1)
        return x.to_f32(u * u + v * v < 1).sum()

    def nearest(p, c):
        d = p[:, None, :] - c[None, :, :]
        return (d * d).sum(2).argmin(1)

    def jacobi(a):
        return 0.25 * (a[:-2, 1:-1] + a[2:, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:])

    def laplacian(a):
        return a[:-2, 1:-1] + a[2:, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:] - 4 * a[1:-1, 1:-1]

    def heat(u):
        return (x.with_interior(u, u[1:-1, 1:-1] + 0.2 * laplacian(u)),)

    def cg(u, r, p):
        q, rr = -laplacian(x.pad(p)), (r * r).sum()
        alpha = rr / (p * q).sum()
        r = r - alpha * q
        return u + alpha * p, r, r + (r * r).sum() / rr * p

    def mandelbrot(cx, cy):
        cx, cy = cx - 1.75, cy - 1
        zx, zy, count = cx, cy, 0
        for _ in range(64):
            count = count + x.to_f32(zx * zx + zy * zy < 4)
            zx, zy = zx * zx - zy * zy + cx, 2 * zx * zy + cy
        return count

    def nbody(px, py, pz, mass):
        dx, dy, dz = (p[None, :] - p[:, None] for p in (px, py, pz))
        r = x.rsqrt(dx * dx + dy * dy + dz * dz + 0.01)
        w = mass * r * r * r
        return (dx * w).sum(1), (dy * w).sum(1), (dz * w).sum(1)

    vector, square, rows = shape(n), shape(side, side), shape(n // 4096, 4096)
    return {
        "scale": (lambda a: 2 * a, [vector]),
        "triad": (lambda a, b: a + 3 * b, [vector, vector]),
        "chain": (lambda a, b, c, d: (-(a * b + 2) / (c - d + 3)) ** 2, [vector, vector, vector, vector]),
        "bias_gelu": (gelu, [square, shape(side)]),
        "bias_gelu_bf16": (gelu, [(square, "bf16"), (shape(side), "bf16")]),
        "black_scholes": (black_scholes, [vector, vector, vector]),
        "adam": (adam, [vector, vector, vector, vector]),
        "complex_mag": (lambda a, b: abs(a * x.conj(b)), [(vector, "c64"), (vector, "c64")]),
        "transpose_add": (lambda a, b: a + 2 * b.T, [square, square]),
        "jacobi": (jacobi, [square]),
        "gather_rows": (lambda a, i: 2 * a[i] + 1, [shape(n // 256, 256), (shape(n // 256), "perm")]),
        "dropout": (lambda a: x.where(x.uniform(a, a.shape, 0) > 0.1, a * (1 / 0.9), 0), [vector]),
        "monte_carlo": (monte_carlo, [(4,)]),
        "sq_distance": (lambda a, b: ((a - b) ** 2).sum(), [vector, vector]),
        "column_dot": (lambda a, b: x.sum(a * b, 0), [square, square]),
        "softmax": (softmax, [rows]),
        "softmax_wide": (softmax, [shape(side // 16, side * 16)]),
        "softmax_narrow": (softmax, [shape(n // 10, 10)]),
        "layer_norm": (layer_norm, [rows, shape(4096), shape(4096)]),
        "standardize": (standardize, [shape(n // 64, 64)]),
        "row_cumsum": (lambda a: (a * a).cumsum(1), [rows]),
        "nearest": (nearest, [shape(n // 64, 16), (64, 16)]),
        "small_triad": (lambda a, b: a + 3 * b, [shape(1024), shape(1024)]),
        "heat": (heat, [square]),
        "cg": (cg, [shape(min(side, 256), min(side, 256))] * 3),
        "mandelbrot": (mandelbrot, [shape(side // 2, side // 2)] * 2),
        "nbody": (nbody, [shape(2 * side)] * 4),
    }


def workloads(x: SimpleNamespace, shrink: int, odd: bool) -> dict[str, Workload]:
    """The 27 workloads, each to be prepared in its first call."""

    def prepared(name, f):
        once = functools.cache(lambda: x.prepare(name, f))
        return lambda *inputs: once()(*inputs)

    return {name + "_odd" * odd: (prepared(name, f), specs) for name, (f, specs) in definitions(x, shrink, odd).items()}
