"""The chart in docs/performance.md."""

from html import escape

LEFT, LENGTH, ROW, TOP = 250, 420, 22, 40


def bar_chart(title: str, ratios: dict[str, float]) -> str:
    unit, bottom = LENGTH / max(ratios.values()), TOP + ROW * len(ratios)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + LENGTH + 60}" height="{bottom + 26}" font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        f'<text x="{LEFT}" y="24" font-size="15">{escape(title)}</text>',
    ]
    for row, (name, ratio) in enumerate(ratios.items()):
        y = TOP + ROW * row
        parts += [
            f'<text x="{LEFT - 8}" y="{y + 13}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="{LEFT}" y="{y}" width="{ratio * unit:.1f}" height="17" fill="#3b6fb6"/>',
            f'<text x="{LEFT + ratio * unit + 5:.1f}" y="{y + 13}">{ratio:.1f}x</text>',
        ]
    parts += [
        f'<path d="M{LEFT + unit:.1f} {TOP - 4}V{bottom + 2}" stroke="#222" stroke-dasharray="3"/>',
        f'<text x="{LEFT + unit:.1f}" y="{bottom + 16}" text-anchor="middle">the peer</text>',
        "</svg>\n",
    ]
    return "\n".join(parts)
