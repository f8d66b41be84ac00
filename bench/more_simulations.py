"""The twins in NumPy of more_simulations.hpp, with every operation in the same order. They write to their arguments."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
from inputs import Workload, shrunk
from simulations import laplacian, sum_of_neighbours

f32 = np.float32


def shallow_water(h, p, q):
    dt, half_g = f32(0.02), f32(4.9)

    def x_half(a, flux):
        return 0.5 * (a[1:, 1:-1] + a[:-1, 1:-1]) - dt / f32(2) * np.diff(flux[:, 1:-1], axis=0)

    def y_half(a, flux):
        return 0.5 * (a[1:-1, 1:] + a[1:-1, :-1]) - dt / f32(2) * np.diff(flux[1:-1], axis=1)

    def advance(a, x_flux, y_flux):
        a[1:-1, 1:-1] -= dt * (np.diff(x_flux, axis=0) + np.diff(y_flux, axis=1))

    for _ in range(16):
        for wall, inner in ((0, 1), (-1, -2)):
            h[:, wall], p[:, wall], q[:, wall] = h[:, inner], p[:, inner], -q[:, inner]
        for wall, inner in ((0, 1), (-1, -2)):
            h[wall], p[wall], q[wall] = h[inner], -p[inner], q[inner]
        pp, pq, qq = p * p / h + half_g * h * h, p * q / h, q * q / h + half_g * h * h
        hx, px, qx = x_half(h, p), x_half(p, pp), x_half(q, pq)
        hy, py, qy = y_half(h, q), y_half(p, pq), y_half(q, qq)
        advance(h, px, qy)
        advance(p, px * px / hx + half_g * hx * hx, qy * py / hy)
        advance(q, px * qx / hx, qy * qy / hy + half_g * hy * hy)
    return h, p, q


def absorbing_layers(count: int) -> Any:
    place = np.arange(count, dtype=f32)
    depth = np.maximum(20 - np.minimum(place, place[::-1]), 0)
    return 1 - 0.0002 * depth * depth


def elastic_wave(vx, vz, xx, zz, xz, mu):
    rows, cols = mu.shape
    damping = absorbing_layers(rows)[:, None] * absorbing_layers(cols)
    dt = 0.2
    for step in range(16):
        vx[1:-1, 1:-1] += dt * (xx[1:-1, 2:] - xx[1:-1, 1:-1] + xz[1:-1, 1:-1] - xz[:-2, 1:-1])
        vz[1:-1, 1:-1] += dt * (xz[1:-1, 1:-1] - xz[1:-1, :-2] + zz[2:, 1:-1] - zz[1:-1, 1:-1])
        vx *= damping
        vz *= damping
        dvx, dvz = vx[1:-1, 1:-1] - vx[1:-1, :-2], vz[1:-1, 1:-1] - vz[:-2, 1:-1]
        stiffness = dt * mu[1:-1, 1:-1]
        xx[1:-1, 1:-1] += stiffness * (3 * dvx + dvz)
        zz[1:-1, 1:-1] += stiffness * (dvx + 3 * dvz)
        xz[1:-1, 1:-1] += stiffness * (vx[2:, 1:-1] - vx[1:-1, 1:-1] + vz[1:-1, 2:] - vz[1:-1, 1:-1])
        for stress in (xx, zz):
            stress[rows // 3, cols // 2] += f32(1) / f32(1 + step)
        for stress in (xx, zz, xz):
            stress *= damping
    return vx, vz, xx, zz, xz


def lid_cavity(u, v, p):
    dt, viscosity = 0.1, 0.5

    def ddx(a):
        return (a[1:-1, 2:] - a[1:-1, :-2]) / 2

    def ddy(a):
        return (a[2:, 1:-1] - a[:-2, 1:-1]) / 2

    def change(a, slope):
        centre = a[1:-1, 1:-1]
        carried = u[1:-1, 1:-1] * (centre - a[1:-1, :-2]) + v[1:-1, 1:-1] * (centre - a[:-2, 1:-1])
        return dt * (viscosity * laplacian(a) - carried - slope)

    for _ in range(4):
        b = (ddx(u) + ddy(v)) / dt - np.square(ddx(u)) - 2 * ddy(u) * ddx(v) - np.square(ddy(v))
        for _ in range(10):
            p[1:-1, 1:-1] = (sum_of_neighbours(p) - b) / 4
            p[:, -1] = p[:, -2]
            p[0] = p[1]
            p[:, 0] = p[:, 1]
            p[-1] = 0
        du, dv = change(u, ddx(p)), change(v, ddy(p))
        u[1:-1, 1:-1] += du
        v[1:-1, 1:-1] += dv
        u[0] = u[:, 0] = u[:, -1] = v[0] = v[-1] = v[:, 0] = v[:, -1] = 0
        u[-1] = 1
    return u, v, p


def v_cycle(u: Any, f: Any) -> None:
    def smooth():
        for _ in range(2):
            u[1:-1, 1:-1] += 0.2 * (laplacian(u) - f[1:-1, 1:-1])

    smooth()
    if len(u) > 17:
        r = np.pad(f[1:-1, 1:-1] - laplacian(u), 1)
        rows = r[1:-2:2] + 2 * r[2:-1:2] + r[3::2]
        coarse_f = np.pad((rows[:, 1:-2:2] + 2 * rows[:, 2:-1:2] + rows[:, 3::2]) / 4, 1)
        e = np.zeros_like(coarse_f)
        v_cycle(e, coarse_f)
        between_rows = (e[:-1] + e[1:]) / 2
        u[::2, ::2] += e
        u[1::2, ::2] += between_rows
        u[::2, 1::2] += (e[:, :-1] + e[:, 1:]) / 2
        u[1::2, 1::2] += (between_rows[:, :-1] + between_rows[:, 1:]) / 2
    smooth()


def multigrid(u, f):
    for _ in range(2):
        v_cycle(u, f)
    return (u,)


def game_of_life(cells):
    for _ in range(24):
        neighbours = sum(np.roll(cells, (i, j), (0, 1)) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j)
        cells = ((neighbours == 3) | ((cells == 1) & (neighbours == 2))).astype(np.uint8)
    return (cells,)


def burgers(u):
    for _ in range(40):
        u[0], u[-1] = u[-2], u[1]
        flux = u * u / 2
        u[1:-1] += 0.05 * (u[2:] - 2 * u[1:-1] + u[:-2]) - 0.3 * (flux[1:-1] - flux[:-2])
    return (u,)


def diffusion_3d(t, conductivity):
    i = slice(1, -1)
    for _ in range(12):
        around = t[2:, i, i] + t[:-2, i, i] + t[i, 2:, i] + t[i, :-2, i] + t[i, i, 2:] + t[i, i, :-2]
        t[i, i, i] += 0.1 * conductivity[i, i, i] * (around - 6 * t[i, i, i])
        t[0], t[-1] = 2, 0
        t[:, :, 0], t[:, :, -1] = t[:, :, 1], t[:, :, -2]
    return (t,)


def image_diffusion(image):
    def flow(neighbour):
        slope = neighbour - image
        return slope / (1 + np.square(slope / 0.3))

    for _ in range(20):
        g = np.pad(image, ((1, 1), (1, 1), (0, 0)), "edge")
        image = image + 0.2 * (flow(g[:-2, 1:-1]) + flow(g[2:, 1:-1]) + flow(g[1:-1, :-2]) + flow(g[1:-1, 2:]))
    return (image,)


def cahn_hilliard(c, tension):
    def spread(a):
        g = np.pad(a, ((0, 0), (1, 1), (1, 1)), "reflect")
        return g[:, :-2, 1:-1] + g[:, 2:, 1:-1] + g[:, 1:-1, :-2] + g[:, 1:-1, 2:] - 4 * a

    for _ in range(16):
        c += 0.005 * spread(c * c * c - c - tension[:, None, None] * spread(c))
    return (c,)


def fdtd_2d(ex, ey, hz, pulses):
    for pulse in pulses:
        ey[0] = pulse
        ey[1:] -= 0.5 * (hz[1:] - hz[:-1])
        ex[:, 1:] -= 0.5 * (hz[:, 1:] - hz[:, :-1])
        hz[:-1, :-1] -= 0.7 * (ex[:-1, 1:] - ex[:-1, :-1] + ey[1:, :-1] - ey[:-1, :-1])
    return ex, ey, hz


def on_copies(simulation: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *inputs: simulation(*(a.copy() for a in inputs))


def workloads(_: SimpleNamespace, shrink: int) -> dict[str, Workload]:
    grid = shrunk((3200, 4480), shrink, (3, 1))
    simulations: dict[Callable[..., Any], list[Any]] = {
        shallow_water: [grid] * 3,
        elastic_wave: [grid] * 6,
        lid_cavity: [grid] * 3,
        multigrid: [shrunk((4096, 4096), shrink, (1, 1))] * 2,
        game_of_life: [(shrunk((9600, 11200), shrink, (1, 7)), "u8")],
        burgers: [shrunk((49_152_000,), shrink, (17,))],
        diffusion_3d: [shrunk((320, 400, 432), shrink, (1, 3, 5))] * 2,
        image_diffusion: [(*shrunk((2176, 3840), shrink, (1, 3)), 3)],
        cahn_hilliard: [((23, *shrunk((992, 992), shrink, (5, 9))), "f64"), ((23,), "f64")],
        fdtd_2d: [grid, grid, grid, (30,)],
    }
    return {simulation.__name__: (on_copies(simulation), inputs) for simulation, inputs in simulations.items()}
