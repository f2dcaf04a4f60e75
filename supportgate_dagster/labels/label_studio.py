"""Reads Label Studio's exports: CSV, JSON and JSON-MIN. Reference: https://labelstud.io/guide/task_format"""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.files.headers import column_names
from supportgate_dagster.labels.golden import ALIASES, COLUMNS

Row = dict[str, Any]

OWN_COLUMNS = {"annotation_id", "annotator", "lead_time", "created_at", "updated_at", "agreement"}


def is_task(record: Mapping[str, Any]) -> bool:
    return isinstance(record.get("data"), dict) and "annotations" in record


def is_annotation(record: Mapping[str, Any]) -> bool:
    return "annotation_id" in record and "annotator" in record


def annotations_of(task: Mapping[str, Any]) -> Iterator[Row]:
    """A task of the full JSON, as the rows that the CSV would have. Predictions are left out."""
    done = [each for each in task["annotations"] if not each.get("was_cancelled")]
    for annotation in sorted(done, key=lambda each: not each.get("ground_truth")) or [{}]:
        by = annotation.get("completed_by")
        chosen = {
            result["from_name"]: result["value"].get("choices")
            or [path[-1] for path in result["value"]["taxonomy"]]
            for result in annotation.get("result", ())
            if result.get("type") in ("choices", "taxonomy")
        }
        annotator = (by.get("email") or by.get("id")) if isinstance(by, dict) else by
        # A label that came with the task is not the annotator's.
        data = {key: value for key, value in task["data"].items() if ALIASES.get(key, key) != "intent"}
        yield {"id": task.get("id"), **data, **chosen, "annotator": annotator, "annotation_id": None}


def read_annotations(rows: Sequence[Row], path: Path) -> tuple[list[Row], list[Row], list[str]]:
    """The labels, the second opinions, and a line on each annotation that was set aside."""
    keys = list(dict.fromkeys(key for row in rows for key in row))
    names = dict(zip(keys, column_names(keys, ALIASES), strict=True))
    spare = [key for key in keys if names[key] not in {*COLUMNS, *OWN_COLUMNS}]
    # The project's author names the message's field and the control. Data comes before controls.
    for wanted in ("intent", "text"):
        if wanted not in names.values():
            if len(spare) != 1 + (wanted == "intent" and "text" not in names.values()):
                raise InputError(
                    f"{path}: which of {', '.join(spare) or 'its columns'} is the {wanted} is not clear. "
                    f"Rename that one to '{wanted}'."
                )
            names[spare.pop()] = wanted
    tasks: dict[str, dict[str, Row]] = {}
    set_aside = []
    for number, given in enumerate(rows, start=1):
        row = {names[key]: value for key, value in given.items()}
        task, choices = _name(row.get("id")) or f"task-{number}", _choices(row.get("intent"))
        if len(choices) > 1:
            set_aside.append(
                f"task {task} ({str(row['text'])[:60]!r}) has {len(choices)} choices: {', '.join(choices)}"
            )
            continue
        annotator = _name(row.get("annotator"))
        label = {name: value for name, value in row.items() if name not in OWN_COLUMNS}
        label |= {name: next(iter(_choices(row.get(name))), None) for name in ("intent", "should_escalate")}
        label |= {"id": task, "labelled_by": f"annotator {annotator}" if annotator.isdigit() else annotator}
        tasks.setdefault(task, {})[annotator] = label  # an annotator's last answer stands
    answers = [sorted(task.values(), key=lambda label: not label["intent"]) for task in tasks.values()]
    second = [label for labels in answers for label in labels[1:] if label["intent"]]
    return [labels[0] for labels in answers], second, set_aside


def _name(cell: Any) -> str:
    """An id, which a spreadsheet may have saved as `7.0`."""
    return str(cell or "").removesuffix(".0")


def _choices(cell: Any) -> list[str]:
    """One choice is written as itself, and several as `{"choices": [...]}`."""
    if isinstance(cell, str) and cell.startswith(("{", "[")):
        try:
            cell = json.loads(cell)
        except ValueError:
            return [cell]
    if isinstance(cell, dict):
        return _choices(cell.get("choices") or [path[-1] for path in cell.get("taxonomy", ())])
    if isinstance(cell, list):
        return [choice for each in cell for choice in _choices(each)]
    return [] if cell is None or cell == "" else [str(cell)]
