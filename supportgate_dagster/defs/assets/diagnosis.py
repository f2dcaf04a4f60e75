"""Early diagnosis. Answer keys reach a predictor only as `diagnosis_examples`: other calls' labels."""

import dagster as dg
import pandas as pd

from supportgate_dagster.core.settings.brand import EMBEDDED
from supportgate_dagster.core.settings.thresholds import Thresholds
from supportgate_dagster.defs import sources
from supportgate_dagster.defs.queues import CALLS_MODELS
from supportgate_dagster.defs.resources import BrandResource, BuildResource, ModelsResource
from supportgate_dagster.defs.tracking import Source, tracked
from supportgate_dagster.diagnosis import curve
from supportgate_dagster.diagnosis.calls import calls_of
from supportgate_dagster.diagnosis.examples import Lessons, choose_method, prepare_lessons
from supportgate_dagster.diagnosis.foresight import foresee
from supportgate_dagster.diagnosis.gate import run_gate
from supportgate_dagster.diagnosis.inputs import read_keys, read_transcripts, with_transcripts
from supportgate_dagster.diagnosis.predictions import predict
from supportgate_dagster.diagnosis.records import score_records, write_records
from supportgate_dagster.diagnosis.scores import score
from supportgate_dagster.diagnosis.stopping import stopping_rule
from supportgate_dagster.files.skipped import log_skipped
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.store.build import Output, Stored
from supportgate_dagster.store.files import file_digest


def _has_keys(brand: Brand) -> bool:
    return brand.has_answer_keys


def _has_two_models(brand: Brand) -> bool:
    models = brand.settings.models
    return brand.has_answer_keys and EMBEDDED not in (models.diagnoser, models.judge)


def _export(subfolder: str) -> dict[str, Source]:
    def digests(brand: Brand) -> dict[str, str] | None:
        if (folder := brand.calls_folder) is None:
            return None
        paths = [folder / "manifest.json", *(folder / subfolder).glob("*.json")]
        return {path.name: file_digest(path) for path in paths if path.is_file()}

    return {f"the call export's {subfolder}": digests}


def _judge_where_used() -> dict[str, Source]:
    """The judge also rates replies, and changing it for them must not refit the embedded diagnoser."""
    ((name, read),) = sources.model("judge").items()
    return {name: lambda brand: read(brand) if _has_two_models(brand) else None}


@dg.asset
@tracked(sources=_export("transcripts") | sources.ERASED, applies=_has_keys)
def transcripts(brand: BrandResource, build: BuildResource, conversations: Stored | None) -> Output:
    """One row is a turn of a call: who spoke and what they said, and nothing else about the call."""
    rows = read_transcripts(conversations.table("turns") if conversations else None, brand.calls_folder)
    erased = brand.erased.among("conversation", rows.conversation_id.unique())
    rows = rows[~rows.conversation_id.isin(erased)].reset_index(drop=True)
    return Output(rows, facts={"calls": int(rows.conversation_id.nunique())})


@dg.asset
@tracked(
    sources={
        "root_causes.csv": lambda brand: sources.optional_file(brand.table_file("root_causes")),
        **_export("ground_truth"),
    }
)
def answer_keys(brand: BrandResource, transcripts: pd.DataFrame) -> Output:
    """One row is a call's true cause, with whatever else is known of its kind and its outcome."""
    ids = transcripts[["conversation_id"]].conversation_id
    rows = with_transcripts(read_keys(brand), ids, brand.table_file("root_causes"))
    skipped = rows.attrs.pop("skipped")
    log_skipped(f"{brand.name}'s answer keys", skipped)
    return Output(rows, facts={"calls": len(rows), "causes": rows.root_cause.nunique(), "skipped": skipped})


@dg.asset
@tracked(
    sources={
        "brand.toml diagnosis.causes": lambda brand: brand.settings.diagnosis.causes,
        **sources.model("diagnoser"),
        **_judge_where_used(),
    }
)
def diagnosis_examples(brand: BrandResource, answer_keys: pd.DataFrame) -> Output:
    """One row is a label that one fold's predictor may learn from, always that of a call outside the fold.
    The part `calls` gives each call's fold."""
    method = choose_method(answer_keys.root_cause, brand.settings)
    lessons = prepare_lessons(answer_keys, method)
    return Output(lessons.examples, parts={"calls": lessons.calls}, facts={"method": method})


@dg.asset(op_tags=CALLS_MODELS)
@tracked(sources=sources.model("encoder", "diagnoser"))
def diagnosis_predictions(
    models: ModelsResource, transcripts: pd.DataFrame, diagnosis_examples: Stored
) -> Output:
    """One row is the diagnoser's guess from one window of one call: its cause, category and outcome."""
    lessons = Lessons(diagnosis_examples.table("calls"), diagnosis_examples.table())
    method = diagnosis_examples.facts["method"]
    rows = predict(transcripts, lessons, method, models)
    return Output(rows, facts={"method": method, "errors": int(rows.error.count())})


@dg.asset(op_tags=CALLS_MODELS)
@tracked(sources=_judge_where_used())
def diagnosis_scores(
    brand: BrandResource,
    models: ModelsResource,
    diagnosis_predictions: Stored,
    answer_keys: Stored,
    transcripts: pd.DataFrame,
) -> Output:
    """One row is a guess beside its answer key: whether it is right, and whether the window gave it away."""
    named = brand.settings.models
    keys, method = answer_keys.table(), diagnosis_predictions.facts["method"]
    calls = calls_of(transcripts, keys.conversation_id)
    judge = models.chat("judge") if _has_two_models(brand) else None
    return Output(
        score(diagnosis_predictions.table(), keys, calls, method, judge),
        facts={
            "method": method,
            "diagnoser": EMBEDDED if method == "unavailable" else named.diagnoser,
            "judge": named.judge if method == "judged" else None,
            "copies": len(calls) - len(set(calls.values())),
            "skipped": answer_keys.facts["skipped"],
        },
    )


@dg.asset
def diagnosis_curve(diagnosis_scores: Stored) -> Output:
    """One row is the share of calls whose specific cause is named from their first `turns` turns, or from all
    where that is null. The parts give it for each kind of call, and score categories and next questions."""
    scores, about = diagnosis_scores.table(), diagnosis_scores.facts
    rows = curve.overall_curve(scores)
    labels = rows.turns.astype("string").add(" turns").fillna("whole call")
    return Output(
        rows,
        parts={"slices": curve.sliced_curves(scores), "measures": curve.other_measures(scores)},
        facts={
            "diagnoser": about["diagnoser"],
            "judge": about["judge"],
            "calls": curve.counted(scores).conversation_id.nunique(),
            "chance": curve.chance(scores),
        },
        plot=rows.accuracy.set_axis(labels).dropna().to_dict(),
    )


@dg.asset
@tracked(needs_fresh_parents=True)
def diagnosis_gate(thresholds: Stored, diagnosis_curve: pd.DataFrame, diagnosis_scores: Stored) -> Output:
    """One row is a figure behind the verdict on early diagnosis: go, no-go or inconclusive."""
    rows, facts = run_gate(
        diagnosis_scores.table(),
        diagnosis_curve,
        diagnosis_scores.facts,
        Thresholds.model_validate(thresholds.facts).gates,
    )
    return Output(rows, facts=facts)


@dg.asset
@tracked(sources={"brand.toml diagnosis.sure_accuracy": lambda brand: brand.settings.diagnosis.sure_accuracy})
def diagnosis_stopping(brand: BrandResource, diagnosis_scores: pd.DataFrame) -> Output:
    """One row is the accuracy, coverage or median turn of a diagnoser that speaks only once it is sure."""
    target = brand.settings.diagnosis.sure_accuracy
    rows, calls, facts = stopping_rule(diagnosis_scores, target)
    return Output(rows, parts={"calls": calls}, facts=facts)


@dg.asset
def escalation_foresight(
    diagnosis_predictions: pd.DataFrame, answer_keys: pd.DataFrame, transcripts: pd.DataFrame
) -> Output:
    """One row is a measure of how well the diagnoser or a keyword trigger foresees escalations, at one window
    or over all. Empty where the answer keys do not say how calls ended."""
    turns = calls_of(transcripts, answer_keys.conversation_id)
    rows, calls, facts = foresee(diagnosis_predictions, answer_keys, turns)
    return Output(rows, parts={"calls": calls}, facts=facts)


@dg.asset(op_tags=CALLS_MODELS)
@tracked(sources=sources.model("diagnoser"), applies=_has_two_models)
def call_records(models: ModelsResource, transcripts: pd.DataFrame, diagnosis_examples: Stored) -> Output:
    """One row is the diagnoser's record of a finished call: issue, cause, abandoned paths and resolution."""
    folds, chat = diagnosis_examples.table("calls"), models.chat("diagnoser")
    assert chat is not None
    calls = calls_of(transcripts, folds.conversation_id[folds.scored])
    return Output(write_records(chat, calls))


@dg.asset(op_tags=CALLS_MODELS)
@tracked(sources=sources.model("judge"))
def call_record_scores(
    models: ModelsResource, call_records: pd.DataFrame, answer_keys: pd.DataFrame
) -> Output:
    """One row is a field of the post-call record, and how often it agrees with the answer key."""
    judge = models.chat("judge")
    assert judge is not None
    rows, calls, facts = score_records(judge, call_records, answer_keys)
    return Output(rows, parts={"calls": calls}, facts=facts)
