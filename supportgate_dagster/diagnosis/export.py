"""Reads a call export: the `eval_pack` layout of gititya/support-call-generator.

The manifest, a transcript's summary and its Markdown twin all give the answer away. `read_turns` takes the
ids from the first and the turns from the second, and drops every other field as it parses.
"""

import json
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import pandas as pd
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.refusals import reason
from supportgate_dagster.diagnosis.calls import TURN_COLUMNS, Resolution
from supportgate_dagster.storage.records import open_text

_lower = BeforeValidator(lambda value: value.strip().lower() or None if isinstance(value, str) else value)
Status = Annotated[Literal["pass", "warning", "fail", "unknown"] | None, _lower]


class _Fields(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True)


class _Case(_Fields):
    case_id: str = Field(pattern=r"^[^/\\\x00]+$", max_length=200)  # it becomes a file's name
    leakage_status: Status = None
    source: str | None = None


class _Manifest(_Fields):
    cases: list[_Case] = Field(min_length=1)


class _Turn(_Fields):
    turn: int
    speaker: Annotated[Literal["customer", "agent"], _lower]
    text: str


class _Transcript(_Fields):
    turns: list[_Turn] = Field(min_length=1)


class _Moment(_Fields):
    turn: int | None = None
    type: Annotated[str | None, _lower] = None


class _Difficulty(_Fields):
    difficulty: Annotated[str | None, _lower] = None


class _Key(_Fields):
    actual_root_cause: str = Field(min_length=1)
    root_cause_category: str | None = None
    best_diagnostic_questions: list[str] | None = None
    resolution_type: Annotated[Resolution | None, _lower] = None
    escalation_timeline: list[_Moment] | None = None
    abandoned_troubleshooting_paths: list[str] | None = None
    difficulty_metadata: _Difficulty | None = None
    source: str | None = None


class _Report(_Fields):
    status: Status = None


File = TypeVar("File", bound=_Fields)


def read_turns(folder: Path) -> pd.DataFrame:
    """Every call's turns, numbered from 1."""
    rows = [
        (case.case_id, number, turn.speaker, turn.text)
        for case in _cases(folder)
        for number, turn in enumerate(_turns(folder, case), start=1)
    ]
    return pd.DataFrame(rows, columns=list(TURN_COLUMNS)).astype(TURN_COLUMNS)


def read_keys(folder: Path, keyed: Collection[str] = ()) -> pd.DataFrame:
    """The answer keys. Calls with none, and not `keyed` elsewhere, are counted in `attrs["skipped"]`."""
    rows, skipped = [], Counter[str]()
    for case in _cases(folder):
        if (path := folder / "ground_truth" / f"{case.case_id}.ground_truth.json").exists():
            rows.append(_key(folder, case, path))
        elif case.case_id not in keyed:
            skipped["no ground truth"] += 1
    keys = pd.DataFrame(rows)
    keys.attrs["skipped"] = dict(skipped)
    return keys


def _key(folder: Path, case: _Case, path: Path) -> dict[str, Any]:
    key = _read(path, _Key)
    moments = [each.turn for each in key.escalation_timeline or () if each.type == "escalation"]
    moment = min((turn for turn in moments if turn is not None), default=None)
    if moment is not None:  # in our numbering, where the file's starts at 0 or has gaps
        moment = 1 + sum(turn.turn < moment for turn in _turns(folder, case))
    return {
        "conversation_id": case.case_id,
        "root_cause": key.actual_root_cause,
        "category": key.root_cause_category or None,
        "source": key.source or case.source or None,
        "difficulty": key.difficulty_metadata and key.difficulty_metadata.difficulty,
        "resolution_type": key.resolution_type,
        "escalation_turn": moment,
        "questions": json.dumps(key.best_diagnostic_questions or [], ensure_ascii=False),
        "abandoned_paths": json.dumps(key.abandoned_troubleshooting_paths or [], ensure_ascii=False),
        "reported_leakage": _leakage(case, path.with_name(f"{case.case_id}.leakage_report.json")),
    }


def _leakage(case: _Case, path: Path) -> str:
    """The worse of the report's and the manifest's leakage status. Only a report can say PASS."""
    reported = _read(path, _Report).status if path.exists() else None
    graver = (status for status in ("fail", "warning") if status in (reported, case.leakage_status))
    return next(graver, reported or "unknown").upper()


def _cases(folder: Path) -> list[_Case]:
    path = folder / "manifest.json"
    if not path.is_file():
        raise InputError(
            f"{folder} has no manifest.json. Name the export's own folder, which also holds transcripts/ "
            "and ground_truth/ (diagnosis.calls in brand.toml)."
        )
    cases = _read(path, _Manifest).cases
    name, times = Counter(case.case_id for case in cases).most_common(1)[0]
    if times > 1:
        raise InputError(f"{path} lists the case_id {name!r} {times} times. Keep one.")
    return cases


def _turns(folder: Path, case: _Case) -> list[_Turn]:
    transcript = _read(folder / "transcripts" / f"{case.case_id}.json", _Transcript)
    return sorted(transcript.turns, key=lambda turn: turn.turn)


def _read(path: Path, model: type[File]) -> File:
    try:
        with open_text(path) as file:
            return model.model_validate_json(file.read())
    except ValidationError as error:
        first = error.errors()[0]
        field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in first["loc"])
        where = f"{path}, {field[1:]}" if field else path
        raise InputError(f"{where}: {reason(first)}. Correct it, or export the calls again.") from error
