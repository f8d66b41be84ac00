"""Draws the time of fusemat and of each peer as an SVG picture: a row for each workload, on a logarithmic scale."""

import math
from html import escape

from results import GPU_PEERS, TARGETS, Results

STYLES = {
    "inductor": ("torch.compile", "#d55e00"),
    "jax": ("JAX", "#009e73"),
    "cupy": ("CuPy", "#cc79a7"),
    "torch": ("PyTorch", "#e69f00"),
    "fusemat-unfused": ("fusemat, unfused", "#999999"),
}
OURS = "#0072b2"
LEFT, TOP, PLOT_WIDTH, ROW_HEIGHT = 130, 84, 620, 19
LEAST, MOST = 0.5, 256  # times the time of fusemat; anything beyond is drawn at the edge


def x_of(ratio: float) -> float:
    return LEFT + PLOT_WIDTH * math.log(min(max(ratio, LEAST), MOST) / LEAST) / math.log(MOST / LEAST)


def text(x: float, y: float, content: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y + 4:.1f}" {attributes}>{escape(content)}</text>'


def dot(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4.5" fill="{colour}" fill-opacity="0.85"/>'


def scale(bottom: float) -> list[str]:
    parts = []
    for ratio in (0.5, 1, 2, 4, 8, 16, 32, 64, 128, 256):
        x, ours = x_of(ratio), ratio == 1
        stroke = f'stroke="{OURS}" stroke-width="2"' if ours else 'stroke="#e4e4e4"'
        parts.append(f'<path d="M{x:.1f} {TOP - 10}V{bottom}" {stroke}/>')
        style = f'fill="{OURS}" font-weight="bold"' if ours else ""
        parts.append(text(x, bottom + 12, "fusemat" if ours else f"{ratio}x", f'text-anchor="middle" {style}'))
    return parts


def legend() -> list[str]:
    parts = []
    for k, (label, colour) in enumerate(STYLES.values()):
        parts += [dot(LEFT + 120 * k, TOP - 26, colour), text(LEFT + 120 * k + 10, TOP - 26, label)]
    return parts


def svg(results: Results) -> str:
    rows = sorted((ratio, name) for name in TARGETS if (ratio := results.ratio(name)))
    width, bottom = LEFT + PLOT_WIDTH + 90, TOP + ROW_HEIGHT * len(rows)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 30}" '
        'font-family="sans-serif" font-size="12" fill="#222">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(12, 16, "Time of each peer, as a multiple of fusemat's (further right is slower)", 'font-size="15"'),
        text(12, 35, "; ".join(results.machines), 'fill="#666" font-size="11"'),
        *scale(bottom),
        *legend(),
    ]
    for row, (_, name) in enumerate(rows):
        y, ours = TOP + ROW_HEIGHT * row, results.records["fusemat", name]["us"]
        parts.append(text(LEFT - 12, y, name, 'text-anchor="end"'))
        parts.append(text(width - 12, y, f"{ours:,.{int(ours < 100)}f} µs", f'text-anchor="end" fill="{OURS}"'))
        for peer in ("fusemat-unfused", *GPU_PEERS):
            if us := results.get(peer, name):
                parts.append(dot(x_of(us / ours), y, STYLES[peer][1]))
    return "\n".join([*parts, "</svg>\n"])
