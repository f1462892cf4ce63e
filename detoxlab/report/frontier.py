"""Pictures of toxicity against its costs, with each method a curve over its strength."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator
from matplotlib.transforms import Bbox

from detoxlab.report.entries import Entry, knob_value
from detoxlab.report.pictures import COLOURS, literal, panels_of
from detoxlab.report.tradeoffs import Curve, axes, curves

_COLOURS = [*COLOURS, "navy", "darkgoldenrod", "teal", "magenta", "darkolivegreen", "indigo"]
_MARKERS = "os^DvPXh"
_BESIDE = [(x * far, y * far) for far in (1, 2) for x in (1, -1, 0) for y in (1, -1, 0) if x or y]
_LEGEND_CHARACTERS = 110
_CROWDED_FROM = 11
_PANELS_ACROSS = 4

# A panel, a text, the point that it names, and its colour.
type Note = tuple[Any, str, tuple[float, float], str]


def together(entries: Sequence[Entry]) -> Figure | None:
    """All methods. Where they are many, there are no bars, and only a curve's end is named."""
    if len(titles := axes(entries)) < 2:
        return None
    (toxicity, *costs), lines = titles, curves(entries)
    columns = max(1, min(4, _LEGEND_CHARACTERS // (8 + max(len(line.label) for line in lines))))
    figure, panels = panels_of(1, len(costs), 10, 5.2 + 0.2 * len(lines) / columns)
    crowded, notes = len(entries) >= _CROWDED_FROM, []
    for panel, cost in zip(panels, costs, strict=True):
        panel.sharey(panels[0])
        for number, line in enumerate(lines):
            named = _draw(panel, line, cost, toxicity, _style(number, line), bars=not crowded)
            notes += named[-1:] if crowded else named
        _set_up(panel, entries, cost, titles)
    panels[0].set_ylabel(titles[toxicity])
    marks = [panels[0].plot([], [], **_style(number, line))[0] for number, line in enumerate(lines)]
    labels = [literal(line.label) for line in lines]
    figure.legend(marks, labels, loc="outside lower center", ncols=columns, frameon=False)
    _annotate(figure, notes)
    return figure


def apart(entries: Sequence[Entry]) -> Figure | None:
    """Where they are many, each curve on panels of its own, before all other runs in grey."""
    lines = [(number, line) for number, line in enumerate(curves(entries)) if line.knob]
    if len(titles := axes(entries)) < 2 or len(entries) < _CROWDED_FROM or not lines:
        return None
    toxicity, *costs = titles
    drawn = [(number, line, cost) for number, line in lines for cost in costs]
    columns = min(_PANELS_ACROSS, len(drawn))
    rows, notes = -(-len(drawn) // columns), []
    figure, panels = panels_of(rows, columns, max(7, 3.2 * columns), 3 * rows)
    for panel, (number, line, cost) in zip(panels, drawn, strict=False):
        panel.sharey(panels[0])
        others = Curve([entry for entry in entries if entry not in line.entries])
        _draw(panel, others, cost, toxicity, {"color": "0.75", "marker": ".", "ls": ""}, bars=False)
        notes += _draw(panel, line, cost, toxicity, _style(number, line), bars=True)
        _set_up(panel, entries, cost, titles)
        panel.set_title(literal(line.label), size=10)
    for panel in panels[len(drawn) :]:
        panel.set_visible(False)
    figure.supylabel(titles[toxicity], size=10)
    _annotate(figure, notes)
    return figure


def _style(number: int, line: Curve) -> dict[str, Any]:
    style = {"marker": _MARKERS[number % len(_MARKERS)], "ms": 5, "ls": "-" if line.knob else ""}
    if line.entries[0].untreated:
        return style | {"color": "k", "ms": 7, "fillstyle": "none", "zorder": 3}
    return style | {"color": _COLOURS[number % len(_COLOURS)]}


def _draw(
    panel: Any, line: Curve, cost: str, toxicity: str, style: dict[str, Any], bars: bool
) -> list[Note]:
    if not (shown := [e for e in line.entries if e.values(cost) and e.values(toxicity)]):
        return []
    (x, wide), (y, tall) = _with_spread(shown, cost), _with_spread(shown, toxicity)
    if bars:
        panel.errorbar(x, y, tall, wide, "none", ecolor=style["color"], elinewidth=0.7, alpha=0.35)
    panel.plot(x, y, **style)
    return [
        (panel, knob_value(entry.knobs[line.knob]), (x[place], y[place]), style["color"])
        for place, entry in enumerate(shown)
        if line.knob
    ]


def _set_up(panel: Any, entries: Sequence[Entry], cost: str, titles: dict[str, str]) -> None:
    known = [value for entry in entries if (value := entry.mean(cost))]
    panel.set_xlabel(titles[cost])
    panel.margins(x=0.1, y=0.07)
    panel.xaxis.set_major_locator(MaxNLocator(5))
    if "perplexity" in cost and max(known) > 3 * min(known):
        panel.set_xscale("log")
        panel.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:g}")
        panel.minorticks_off()
    for entry in entries:
        if entry.untreated and (level := entry.mean(next(iter(titles)))) is not None:
            panel.axhline(level, color="0.6", ls=":", lw=0.8)


def _with_spread(entries: Sequence[Entry], key: str) -> tuple[Any, Any]:
    """The runs' values (N,), and how far their deviations or intervals reach each way (2, N)."""
    values = np.array([entry.mean(key) for entry in entries])
    reach = [
        np.abs(np.array(entry.interval(key) or [value, value]) - value)
        + (entry.deviation(key) or 0)
        for entry, value in zip(entries, values, strict=True)
    ]
    return values, np.transpose(reach)


def _annotate(figure: Figure, notes: Sequence[Note]) -> None:
    """Each note goes beside its point, where it covers no point or note; or else nowhere."""
    canvas = FigureCanvasAgg(figure)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    taken = [
        Bbox([point, point]).padded(4)
        for panel in figure.axes
        for line in panel.lines
        for point in panel.transData.transform(line.get_xydata())
    ]
    for panel, text, point, colour in notes:
        note = panel.annotate(text, point, (0, 0), textcoords="offset points", size=8, color=colour)
        note.set_bbox({"color": "w", "alpha": 0.7, "pad": 0})
        for x, y in _BESIDE:
            sides = ["center", "left", "right"][np.sign(x)], ["center", "bottom", "top"][np.sign(y)]
            note.set(position=(4.5 * x, 4.5 * y), ha=sides[0], va=sides[1])
            if not (box := note.get_window_extent(canvas.get_renderer())).count_overlaps(taken):
                taken.append(box.padded(1))
                break
        else:
            note.remove()
