"""The peers' forms of the workloads in products.cpp. A name with a slash is one more way to write the same workload."""

import functools
import math
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from inputs import Input, Shape, Workload

Form = Callable[..., Any]
Forms = dict[str, Form]
NEAREST = 10


def squared_distances(a: Any, b: Any) -> Any:
    return (a * a).sum(1)[:, None] + (b * b).sum(1) - 2 * (a @ b.T)


def in_any(m: Any) -> Forms:
    """What reads the same in torch, JAX and NumPy."""
    return {
        "rbf_kernel": lambda a, b: m.exp(-0.5 * squared_distances(a, b)),
        "kernel_matvec": lambda a, b, w: (m.exp(-squared_distances(a, b)) * w).sum(1),
        "normal_equations": lambda a, v: (a @ v) @ a,
        "rotate_points": lambda a, r, t: a @ r + t,
        "rotate_points/broadcast": lambda a, r, t: (a[:, :, None] * r).sum(1) + t,
    }


def sum_of_slices(a: Any, w: Any) -> Any:
    rows, cols = (whole - taps + 1 for whole, taps in zip(a.shape, w.shape, strict=True))
    return sum(w[p, q] * a[p : p + rows, q : q + cols] for p in range(w.shape[0]) for q in range(w.shape[1]))


def in_torch(t: Any, compiled: bool, jit: Callable[[Form], Form]) -> Forms:
    from torch.nn.attention import SDPBackend, sdpa_kernel
    from torch.nn.attention.flex_attention import create_block_mask, flex_attention

    t.backends.cudnn.benchmark, t.backends.cudnn.allow_tf32 = True, False
    f = t.nn.functional

    def kmeans(a: Any, c: Any) -> Any:
        label = squared_distances(a, c).argmin(1)
        counts = c.new_zeros(len(c)).index_add(0, label, t.ones_like(a[:, 0]))
        return t.zeros_like(c).index_add(0, label, a) / counts[:, None]

    def layer(a: Any, w: Any, b: Any) -> Any:  # with the weights in the order that cuDNN is fastest at
        weights = w.view(w.shape[3], *w.shape[:3])
        return f.relu(f.conv2d(a.permute(0, 3, 1, 2), weights.permute(0, 3, 1, 2), b, padding=1))

    def capped(score: Any, *_: Any) -> Any:
        return 30 * t.tanh(score / 30)

    def plain_attention(q: Any, k: Any, v: Any, change: Form = lambda score: score) -> Any:
        i = t.arange(q.shape[2], device=q.device)
        return t.softmax(t.where(i[:, None] >= i, change(q @ k.mT * q.shape[3] ** -0.5), -math.inf), 3) @ v

    def attention_by(backend: Any) -> Form:
        def attend(q: Any, k: Any, v: Any) -> Any:
            with sdpa_kernel(backend):
                return f.scaled_dot_product_attention(q, k, v, is_causal=True)

        return attend

    @functools.cache
    def causal_blocks(length: int, device: Any) -> Any:
        return create_block_mask(lambda b, h, i, j: i >= j, None, None, length, length, device)

    both: Forms = {
        **in_any(t),
        "l1_distance": lambda a, b: (a[:, None] - b).abs().sum(2),
        "knn": lambda q, a: squared_distances(q, a).topk(NEAREST, largest=False),
        "kmeans_step": kmeans,
        "conv_layer_bf16": layer,
        "linear_gelu_bf16": lambda a, w, b: f.gelu(t.addmm(b, a, w), approximate="tanh"),
        "swiglu_bf16": lambda a, g, u: f.silu(a @ g) * (a @ u),
        "attention_bf16/plain": plain_attention,
        "attention_capped_bf16/plain": lambda q, k, v: plain_attention(q, k, v, capped),
        "attention_f32/plain": plain_attention,  # the only one that takes an odd width
    }
    if compiled:
        flex = jit(flex_attention)
        return {
            **{name: jit(form) for name, form in both.items()},
            "attention_capped_bf16": lambda q, k, v: flex(q, k, v, capped, causal_blocks(q.shape[2], q.device)),
        }
    return {
        **both,
        "fir_255": lambda a, w: f.conv1d(a[None, None], w[None, None]),
        "image_filter": lambda a, w: f.conv2d(a[None, None], w[None, None]),
        "attention_bf16/flash": attention_by(SDPBackend.FLASH_ATTENTION),
        "attention_bf16/cudnn": attention_by(SDPBackend.CUDNN_ATTENTION),
        "attention_f32": attention_by(SDPBackend.EFFICIENT_ATTENTION),
    }


def in_jax(jax: Any) -> Forms:
    """There is no l1_distance, as XLA does not finish compiling it."""
    jax.config.update("jax_default_matmul_precision", "highest")
    j = jax.numpy

    def kmeans(a: Any, c: Any) -> Any:
        label = squared_distances(a, c).argmin(1)
        return j.zeros_like(c).at[label].add(a) / j.zeros(len(c), j.float32).at[label].add(1)[:, None]

    def layer(a: Any, w: Any, b: Any) -> Any:
        layouts = ("NHWC", "HWIO", "NHWC")
        return jax.nn.relu(jax.lax.conv_general_dilated(a, w, (1, 1), [(1, 1)] * 2, dimension_numbers=layouts) + b)

    forms: Forms = {
        **in_any(j),
        "knn": lambda q, a: jax.lax.top_k(-squared_distances(q, a), NEAREST),
        "kmeans_step": kmeans,
        "image_filter": sum_of_slices,
        "conv_layer_bf16": layer,
        "linear_gelu_bf16": lambda a, w, b: jax.nn.gelu(a @ w + b),
        "swiglu_bf16": lambda a, g, u: jax.nn.silu(a @ g) * (a @ u),
    }
    return {name: jax.jit(form) for name, form in forms.items()}


def in_cupy() -> Forms:
    from cupyx.scipy import ndimage, signal

    return {"fir_255": lambda a, w: signal.oaconvolve(a, w, "valid"), "image_filter": ndimage.correlate}


def in_numpy(np: Any) -> Forms:
    from scipy import ndimage, signal, sparse, spatial, special

    def knn(q: Any, a: Any) -> Any:
        distances = squared_distances(q, a)
        places = np.argpartition(distances, NEAREST)[:, :NEAREST]
        places = np.take_along_axis(places, np.take_along_axis(distances, places, 1).argsort(), 1)
        return np.take_along_axis(distances, places, 1), places

    def kmeans(a: Any, c: Any) -> Any:  # a sparse product is several times as fast as add.at
        label = squared_distances(a, c).argmin(1)
        members = sparse.csc_array((np.ones(len(a), a.dtype), label, np.arange(len(a) + 1)), (len(c), len(a)))
        return (members @ a) / np.bincount(label, minlength=len(c)).astype(a.dtype)[:, None]

    def layer(a: Any, w: Any, b: Any) -> Any:
        padded = np.pad(a, [(0, 0), (1, 1), (1, 1), (0, 0)])
        windows = np.lib.stride_tricks.sliding_window_view(padded, w.shape[:2], (1, 2))
        return np.maximum(np.tensordot(windows, w, ((4, 5, 3), (0, 1, 2))) + b, 0)

    def linear_gelu(a: Any, w: Any, b: Any) -> Any:
        h = a @ w + b
        return 0.5 * h * (1 + np.tanh(0.7978845608 * (h + 0.044715 * h * h * h)))

    def swiglu(a: Any, g: Any, u: Any) -> Any:
        gate = a @ g
        return gate / (1 + np.exp(-gate)) * (a @ u)

    def attention(q: Any, k: Any, v: Any, change: Form = lambda score: score) -> Any:
        i = np.arange(q.shape[2])
        scores = change(q @ k.swapaxes(2, 3) * q.shape[3] ** -0.5)
        return special.softmax(np.where(i[:, None] >= i, scores, -math.inf), 3) @ v

    return {
        **in_any(np),
        "l1_distance": lambda a, b: spatial.distance.cdist(a, b, "cityblock"),
        "knn": knn,
        "kmeans_step": kmeans,
        "fir_255": lambda a, w: np.convolve(a, w, "valid"),
        "fir_255/fft": lambda a, w: signal.oaconvolve(a, w, "valid"),
        "image_filter": ndimage.correlate,
        "image_filter/slices": sum_of_slices,
        "image_filter/fft": lambda a, w: signal.oaconvolve(a, w[::-1, ::-1], "valid"),
        "conv_layer_bf16": layer,
        "linear_gelu_bf16": linear_gelu,
        "swiglu_bf16": swiglu,
        "attention_bf16": attention,
        "attention_capped_bf16": lambda q, k, v: attention(q, k, v, lambda score: 30 * np.tanh(score / 30)),
        "attention_f32": attention,
    }


def shapes_of(shrink: int) -> dict[str, list[Shape]]:
    def shorter(count: int) -> int:
        return max(count >> shrink, 2)

    def fewer(count: int) -> int:
        return count >> 2 * shrink

    def heads(length: int) -> list[Shape]:
        return [(shorter(8), shorter(16), length >> max(shrink - 2, 0), 64)] * 3

    side, tokens, weights = 56 >> shrink // 2, (fewer(16384), 1024), (1024, 4096)
    return {
        "l1_distance": [(shorter(4096), 128)] * 2,
        "rbf_kernel": [(shorter(16384), 32)] * 2,
        "kernel_matvec": [(fewer(65536), 16), (fewer(65536), 16), (fewer(65536),)],
        "knn": [(shorter(4096), 64), (shorter(100000), 64)],
        "kmeans_step": [(fewer(1 << 20), 64), (256, 64)],
        "normal_equations": [(fewer(1 << 20), 64), (64,)],
        "rotate_points": [(fewer(1 << 24), 3), (3, 3), (3,)],
        "fir_255": [(fewer(1 << 26),), (255,)],
        "image_filter": [(shorter(8192), shorter(8192)), (7, 7)],
        "conv_layer_bf16": [(shorter(32), side, side, 64), (3, 3, 64, 64), (64,)],
        "linear_gelu_bf16": [tokens, weights, (4096,)],
        "swiglu_bf16": [tokens, weights, weights],
        "attention_bf16": heads(2048),
        "attention_capped_bf16": heads(2048),
        "attention_f32": heads(1024),
    }


def workloads(x: SimpleNamespace, shrink: int, odd: bool = False) -> dict[str, Workload]:
    """The odd variants have 1 taken from every extent, however short."""
    shapes, chosen = shapes_of(shrink), {}
    for key, form in x.products().items():
        name, slash, way = key.partition("/")
        kind = x.multiplied_bf16 if name.endswith("bf16") else "f32"
        inputs: list[Input] = [(tuple(extent - odd for extent in shape), kind) for shape in shapes[name]]
        chosen[name + "_odd" * odd + slash + way] = (form, inputs)
    return chosen
