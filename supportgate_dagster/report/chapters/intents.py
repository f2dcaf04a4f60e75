"""Where the agent goes wrong: by intent, by pair of intents, by slice, and by how sure it was."""

from collections.abc import Iterator
from typing import Any

from supportgate_dagster.evaluation.breakdown import SMALL_CLASS
from supportgate_dagster.evaluation.intervals import Estimate
from supportgate_dagster.evaluation.metrics import estimate_of
from supportgate_dagster.report.chapters import plots
from supportgate_dagster.report.chapters.blocks import Block, Chapter, Chart, Table
from supportgate_dagster.report.figures import METRIC_NAMES, with_interval
from supportgate_dagster.report.findings import Findings

WEAKEST = 20
SIGNALS = {"confidence": plots.OURS, "risk": plots.BAD, "similarity": plots.MUTED}


def intents(found: Findings) -> Chapter:
    blocks: list[Block] = []
    if len(found.own("breakdown")):
        blocks += [_scores(found), _calibration(found), _confusion(found), *_tables(found)]
    lead = "The agent's intents against the labels."
    return Chapter("intents", "Intents", "Where does it go wrong?", lead, blocks)


def _bounded(row: dict[str, Any], measure: str) -> Estimate:
    return estimate_of(row | {"low": row[f"{measure}_low"], "high": row[f"{measure}_high"]}, measure)


def _scores(found: Findings) -> Chart:
    scores = found.own("breakdown").sort_values("f1")
    rows = [
        (row["intent"], _bounded(row, "f1"), plots.WARN if row["small"] else plots.OURS)
        for row in scores.head(WEAKEST).to_dict("records")
    ]
    title = "F1 of each intent" if len(scores) <= WEAKEST else f"F1 of the {WEAKEST} weakest intents"
    caption = "Weakest first." + f" Amber: under {SMALL_CLASS} messages." * bool(
        scores.small.head(WEAKEST).any()
    )
    return Chart(title, plots.dots("f1", rows), caption, found.label_marks)


def _calibration(found: Findings) -> Chart:
    data = []
    for signal, bins in found.own("breakdown", "calibration").groupby("signal", sort=False):
        rows, colour = bins.to_dict("records"), SIGNALS.get(signal, plots.MUTED)
        estimates = [estimate_of(row, "observed") for row in rows]
        texts = [
            f"{signal} about {row['mean']:.2f}: {row['target']} for {with_interval('_rate', estimate)}"
            for row, estimate in zip(rows, estimates, strict=True)
        ]
        name = f"{signal}: {rows[0]['target']}"
        data.append(plots.line(bins["mean"].tolist(), bins.observed.tolist(), texts, colour, name=name))
    figure = plots.plane(
        data,
        plots.axis("The signal", range=[0, 1.02]),
        plots.axis("How often it came true", range=[-0.03, 1.03], **plots.SHARE),
        shapes=[plots.diagonal(0, 1)],
        height=330,
    )
    caption = (
        "Confidence and risk are probabilities, and should follow the dashed line. Similarity should rise."
    )
    return Chart("Does it know when it is wrong?", figure, caption, found.label_marks)


def _confusion(found: Findings) -> Chart:
    """The page finds a cell's messages by `meta`, which holds the names as they are."""
    cells = found.own("breakdown", "confusion")
    labelled = sorted(set(cells.intent))
    predicted = [*labelled, *sorted(set(cells.predicted) - set(labelled))]
    row_of, column_of = ({name: at for at, name in enumerate(names)} for names in (labelled, predicted))
    # Shading by the row's size keeps a rare intent's mistakes visible; the root does so for single ones.
    shade = (cells.n / cells.groupby("intent").n.transform("sum")) ** 0.5 * 0.85 + 0.15
    shade = shade.where(cells.intent == cells.predicted, -shade).round(2)
    grids: dict[str, list[list[Any]]] = {
        name: [[blank] * len(predicted) for _ in labelled]
        for name, blank in (("z", None), ("text", ""), ("hovertext", ""))
    }
    for cell, z in zip(cells.itertuples(), shade, strict=True):
        said = f"Label: {plots.label(cell.intent)}<br>Agent: {plots.label(cell.predicted)}<br>{cell.n:,}"
        for name, value in (("z", z), ("text", str(cell.n)), ("hovertext", said)):
            grids[name][row_of[cell.intent]][column_of[cell.predicted]] = value
    many = len(predicted) > 30
    side, font = (12, {"size": 9}) if many else (28, {"size": 11})
    heatmap = {
        "type": "heatmap",
        **grids,
        **({} if many else {"texttemplate": "%{text}"}),
        **{"hoverinfo": "text", "hoverongaps": False, "xgap": 1, "ygap": 1, "zmin": -1, "zmax": 1},
        "colorscale": [[0, plots.BAD], [0.5, "--card"], [1, plots.OURS]],
        "showscale": False,
    }
    layout = {
        "width": side * len(predicted) + 180,
        "height": side * len(labelled) + 180,
        "plot_bgcolor": "--page",
        "xaxis": plots.named_axis(
            predicted, title={"text": "The agent's intent"}, tickangle=-90, tickfont=font
        ),
        "yaxis": plots.named_axis(labelled, title={"text": "Label"}, autorange="reversed", tickfont=font),
        "meta": {"rows": labelled, "columns": predicted},
    }
    caption = (
        "Green is right, red is wrong, and darker is more of the row. Select a cell to read its messages."
    )
    return Chart(
        "Confusion matrix", {"data": [heatmap], "layout": layout}, caption, found.label_marks, "matrix"
    )


def _tables(found: Findings) -> Iterator[Table]:
    marks = found.label_marks
    rows = [
        [
            *(row["intent"], row["system"], f"{row['n']:,}{' (small)' if row['small'] else ''}"),
            *(with_interval(measure, _bounded(row, measure)) for measure in ("precision", "recall", "f1")),
        ]
        for row in found.table("breakdown").sort_values("intent", kind="stable").to_dict("records")
    ]
    header = ["Intent", "System", "n", "Precision", "Recall", "F1"]
    yield Table("Every intent's scores", header, rows, marks=marks, folded=True)

    rows = [
        [
            *(row["intent"], f"{row['n']:,}"),
            *(with_interval("_rate", _bounded(row, measure)) for measure in ("recall", "escalated")),
        ]
        for row in found.own("breakdown", "sensitive").to_dict("records")
    ]
    yield Table("Sensitive intents", ["Intent", "n", "Recognized", "Reached a person"], rows, "", marks, True)

    slices: dict[str, dict[str, str]] = {}
    for row in found.own("breakdown", "slices").to_dict("records"):
        cell = f"{with_interval(row['metric'], estimate_of(row))}, n = {row['n']:,}"
        slices.setdefault(f"{row['by']}: {row['slice']}", {})[row["metric"]] = cell
    metrics = [metric for metric in METRIC_NAMES if any(metric in cells for cells in slices.values())]
    rows = [[name, *(cells.get(metric, "n/a") for metric in metrics)] for name, cells in slices.items()]
    header = ["Slice", *(METRIC_NAMES[metric] for metric in metrics)]
    yield Table("By stratum, and openers against mid-thread messages", header, rows, "", marks, True)
