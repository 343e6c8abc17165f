"""Draws the speed-ups as SVG: a row for each network, and a mark for each peer."""

import math
from collections.abc import Iterator, Sequence
from html import escape

from bench.measure import Result, Settings
from bench.peers import PEERS
from bench.report import count_threads

DRAWN = [name for name, peer in PEERS.items() if peer.is_tuned]
COLOURS = ["#0072b2", "#d55e00", "#009e73"]
LABELS, PANEL, GAP, ROW, TOP = 130, 360, 30, 22, 60
# Larger speed-ups are drawn at 2 to this power.
LAST_POWER = 7


def text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.0f}" y="{y + 4:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def mark(x: float, y: float, peer: str) -> str:
    colour = COLOURS[DRAWN.index(peer)]
    return f'<circle cx="{x:.1f}" cy="{y:.0f}" r="4.5" fill="{colour}" fill-opacity="0.85"/>'


def draw_panel(results: Sequence[Result], left: int, powers: range) -> Iterator[str]:
    """The scale is logarithmic, from 2 to the first of `powers` to 2 to the last."""

    def place(power: float) -> float:
        return left + PANEL * (power - powers[0]) / (len(powers) - 1)

    bottom = TOP + ROW * len(results)
    yield text(left + PANEL / 2, TOP - 14, count_threads(results[0].threads))
    for power in powers:
        colour = "#ddd" if power else "#000"
        yield f'<path d="M{place(power):.1f} {TOP}V{bottom}" stroke="{colour}"/>'
        yield text(place(power), bottom + 12, f"{2.0**power:g}{'+' * (power == LAST_POWER)}")
    for row, result in enumerate(results):
        y = TOP + ROW * (row + 0.5)
        yield f'<path d="M{left} {y:.0f}h{PANEL}" stroke="#eee"/>'
        for peer in reversed(DRAWN):
            if speedup := result.speedup(peer):
                yield mark(place(min(math.log2(speedup), LAST_POWER)), y, peer)


def draw(results: Sequence[Result], settings: Settings) -> str:
    logs = [math.log2(s) for each in results for peer in DRAWN if (s := each.speedup(peer))]
    powers = range(math.floor(min([-1, *logs])), min(math.ceil(max([1, *logs])), LAST_POWER) + 1)
    networks = list(dict.fromkeys(result.network for result in results))
    width = LABELS + (PANEL + GAP) * len(settings.threads)
    height = TOP + ROW * len(networks) + 50
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
        f'width="{width}" font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(width / 2, height - 14, "The peer's time over Relayout's. Left of 1, the peer wins."),
    ]
    for index, peer in enumerate(peer for peer in DRAWN if peer in settings.peers):
        x = 20 + (width - 20) * index / len(DRAWN)
        parts += [mark(x, 16, peer), text(x + 9, 16, PEERS[peer].title, "start")]
    for row, network in enumerate(networks):
        parts.append(text(LABELS - 15, TOP + ROW * (row + 0.5), network, "end"))
    for index, threads in enumerate(settings.threads):
        own = [result for result in results if result.threads == threads]
        parts += draw_panel(own, LABELS + (PANEL + GAP) * index, powers)
    return "\n".join([*parts, "</svg>", ""])
