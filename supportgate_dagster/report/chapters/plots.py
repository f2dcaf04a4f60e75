"""Plotly figures as plain dicts: importing Plotly's Python objects would cost more than the whole report.

Plotly reads labels as markup and guesses dates and numbers in them. So every text goes through `label`, and
names sit on numbered ticks. A colour is the name of a CSS variable, which the page resolves for its theme.
"""

import html
from collections.abc import Mapping, Sequence
from typing import Any

from supportgate_dagster.evaluation.intervals import Estimate
from supportgate_dagster.report.chapters.blocks import Figure
from supportgate_dagster.report.figures import figure, one_line, with_interval

OURS, THEIRS, MUTED, BAD, WARN = "--accent", "--other", "--edge", "--harm", "--caution"
BAND = "--band"
ROW_HEIGHT = 26
CURVE_HEIGHT = 290
TICK_CHARS = 26
SHARE = {"tickformat": ".0%"}
DASHED = {"color": "--muted", "width": 1, "dash": "dash"}

Trace = dict[str, Any]


def label(text: str, limit: int | None = None) -> str:
    """Text that Plotly shows as it is. Cut in the middle, since long names tend to differ at their ends."""
    if limit and len(text) > limit:
        text = f"{text[: limit // 2]}…{text[-(limit // 2 - 1) :]}"
    return html.escape(one_line(text), quote=False)


def hover(texts: Sequence[str]) -> Trace:
    return {"hovertext": [label(text) for text in texts], "hoverinfo": "text"}


def named_axis(names: Sequence[str], **settings: Any) -> dict[str, Any]:
    ticks = {"tickvals": list(range(len(names))), "ticktext": [label(name, TICK_CHARS) for name in names]}
    return {**ticks, "showgrid": False, **settings}


def axis(title: str, **settings: Any) -> dict[str, Any]:
    return {"title": {"text": title}, **settings}


def _rows_layout(names: Sequence[str], xaxis: Mapping[str, Any], legend: bool = False) -> dict[str, Any]:
    return {
        "height": ROW_HEIGHT * max(len(names), 2) + 50 + 26 * legend + 22 * ("title" in xaxis),
        "yaxis": named_axis(names, range=[len(names) - 0.5, -0.5]),
        "xaxis": xaxis,
        "showlegend": legend,
    }


def whiskers(estimates: Sequence[Estimate], colour: str) -> Trace:
    ends = [
        (None, None) if value is None or low is None or high is None else (high - value, value - low)
        for value, low, high, _ in estimates
    ]
    return {
        "array": [above for above, _ in ends],
        "arrayminus": [below for _, below in ends],
        **{"color": colour, "thickness": 2, "width": 0},
    }


def dots(
    metric: str,
    rows: Sequence[tuple[str, Estimate, str]],
    span: tuple[float, float] | None = (0, 1),
    mark: tuple[float, str] | None = None,
) -> Figure:
    """A dot with its interval for each (name, estimate, colour)."""
    data = []
    for colour in dict.fromkeys(colour for _, _, colour in rows):
        own = [(place, name, estimate) for place, (name, estimate, its) in enumerate(rows) if its == colour]
        data.append(
            {
                "mode": "markers",
                "x": [estimate.value for _, _, estimate in own],
                "y": [place for place, _, _ in own],
                "marker": {"color": colour, "size": 9},
                "error_x": whiskers([estimate for _, _, estimate in own], colour),
                "cliponaxis": False,
                **hover([f"{name}: {with_interval(metric, each)}, n = {each.n:,}" for _, name, each in own]),
            }
        )
    xaxis = {"range": span, **(SHARE if metric.endswith(("_rate", "accuracy")) else {})}
    layout = _rows_layout([name for name, _, _ in rows], xaxis)
    beside = {"xref": "paper", "x": 1, "xanchor": "left", "xshift": 8, "showarrow": False}
    layout["annotations"] = [
        {"y": place, "text": figure(metric, estimate.value), "font": {"color": "--ink"}, **beside}
        for place, (_, estimate, _) in enumerate(rows)
        if estimate.value is not None
    ]
    layout |= {"shapes": [rule("x", *mark)] if mark else [], "margin": {"t": 16, "r": 54}}
    return {"data": data, "layout": layout}


def bars(
    names: Sequence[str],
    series: Sequence[tuple[str, Sequence[float], str]],
    xaxis: Mapping[str, Any],
    mode: str = "stack",
    number: str = ",.0f",
) -> Figure:
    """A row for each name, with a bar from each (title, values, colour)."""
    data = [
        {
            "type": "bar",
            "orientation": "h",
            "name": title,
            "x": list(values),
            "y": list(range(len(names))),
            "marker": {"color": colour},
            "text": [f"{value:{number}}" if value and colour != BAND else "" for value in values],
            **{"textposition": "auto", "textangle": 0, "constraintext": "none", "cliponaxis": False},
            **hover([f"{name}: {value:{number}} {title}" for name, value in zip(names, values, strict=True)]),
        }
        for title, values, colour in series
    ]
    layout = _rows_layout(names, xaxis, legend=len(series) > 1)
    return {"data": data, "layout": layout | {"barmode": mode, "bargap": 0.3}}


def line(
    x: Sequence[Any], y: Sequence[float | None], texts: Sequence[str], colour: str, **more: Any
) -> Trace:
    style = {"line": {"color": colour, "width": 2}, "marker": {"color": colour, "size": 7}}
    return {"x": list(x), "y": list(y), "mode": "lines+markers", **style, **hover(texts), **more}


def band(x: Sequence[Any], low: Sequence[float], high: Sequence[float]) -> Trace:
    outline = {"x": [*x, *reversed(x)], "y": [*high, *reversed(low)], "mode": "none", "fill": "toself"}
    return {**outline, "fillcolor": BAND, "hoverinfo": "skip", "showlegend": False}


def rule(along: str, at: float, text: str) -> dict[str, Any]:
    """A dashed line across the plot, where the axis `along` is at a limit."""
    across = "y" if along == "x" else "x"
    place = {"textposition": "end", "textangle": 0, "yanchor": "bottom"}
    place["xanchor"] = "center" if along == "x" else "right"
    return {
        "type": "line",
        **{f"{along}0": at, f"{along}1": at, f"{across}0": 0, f"{across}1": 1, f"{across}ref": "paper"},
        "line": DASHED,
        "label": {"text": text, "font": {"color": "--muted", "size": 11}, **place},
    }


def plane(data: Sequence[Trace], xaxis: Mapping[str, Any], yaxis: Mapping[str, Any], **layout: Any) -> Figure:
    legend = any("name" in trace for trace in data)
    frame = {"height": CURVE_HEIGHT, "xaxis": xaxis, "yaxis": yaxis, "showlegend": legend}
    return {"data": list(data), "layout": frame | layout}


def diagonal(low: float, high: float) -> dict[str, Any]:
    return {"type": "line", "x0": low, "y0": low, "x1": high, "y1": high, "line": DASHED}
