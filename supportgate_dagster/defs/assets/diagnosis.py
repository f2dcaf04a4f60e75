"""Early diagnosis: how many turns of a call it takes to name its cause."""

import dagster as dg
import pandas as pd

from supportgate_dagster.core.settings.brand import EMBEDDED
from supportgate_dagster.defs import sources
from supportgate_dagster.defs.queues import CALLS_MODELS, LAST
from supportgate_dagster.defs.resources import BrandResource, ModelsResource
from supportgate_dagster.defs.tracking import Source, tracked
from supportgate_dagster.diagnosis.calls import calls_of
from supportgate_dagster.diagnosis.curve import other_measures, overall_curve, sliced_curves
from supportgate_dagster.diagnosis.examples import choose_method, prepare_lessons
from supportgate_dagster.diagnosis.foresight import foresee
from supportgate_dagster.diagnosis.gate import run_gate
from supportgate_dagster.diagnosis.inputs import read_keys, read_transcripts, with_transcripts
from supportgate_dagster.diagnosis.predictions import predict
from supportgate_dagster.diagnosis.records import score_records, write_records
from supportgate_dagster.diagnosis.scores import score
from supportgate_dagster.diagnosis.stopping import stopping_rule
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.storage.build import Output, Stored
from supportgate_dagster.storage.files import file_digest
from supportgate_dagster.storage.skipped import log_skipped
from supportgate_dagster.trials.standing import digest_of


def _has_two_models(brand: Brand) -> bool:
    return EMBEDDED not in (brand.settings.models.diagnoser, brand.settings.models.judge)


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
@tracked(sources=_export("transcripts") | sources.ERASED, applies=lambda brand: brand.has_answer_keys)
def transcripts(brand: BrandResource, conversations: Stored | None) -> Output:
    """One row is a turn of a call: who spoke and what they said, and nothing else about the call."""
    rows = read_transcripts(conversations.table("turns") if conversations else None, brand.calls_folder)
    erased = brand.erased.among("conversation", rows.conversation_id.unique())
    rows = rows[~rows.conversation_id.isin(erased)].reset_index(drop=True)
    return Output(rows, facts={"calls": int(rows.conversation_id.nunique())})


@dg.asset(op_tags=CALLS_MODELS | LAST)
@tracked(
    sources={
        "root_causes.csv": lambda brand: digest_of(brand.table_file("root_causes")),
        "brand.toml diagnosis.causes": lambda brand: brand.settings.diagnosis.causes,
        **_export("ground_truth"),
        **sources.model("encoder", "diagnoser"),
        **_judge_where_used(),
    }
)
def diagnosis_scores(brand: BrandResource, models: ModelsResource, transcripts: pd.DataFrame) -> Output:
    """One row is a guess at a call's cause from its first turns, beside the answer key: whether it is right,
    and whether those turns gave it away. The parts have the keys, the guesses and the escalation probe."""
    keys = with_transcripts(read_keys(brand), transcripts.conversation_id, brand.table_file("root_causes"))
    log_skipped(f"{brand.name}'s answer keys", skipped := keys.attrs.pop("skipped"))
    calls, method = (
        calls_of(transcripts, keys.conversation_id),
        choose_method(keys.root_cause, brand.settings),
    )
    # The diagnoser is never given `keys`. Each fold's lessons are the labels of calls outside it.
    lessons = prepare_lessons(keys, method)
    guesses = predict(transcripts, lessons, method, models)
    judge = models.chat("judge") if _has_two_models(brand) else None
    rows = score(guesses, keys, calls, method, judge)
    probes = {"escalation_foresight": foresee(guesses, keys, calls)}
    parts = {
        "answer_keys": keys,
        "diagnosis_examples": lessons.examples,
        "diagnosis_examples.calls": lessons.calls,
        "diagnosis_predictions": guesses,
    }
    if judge and (diagnoser := models.chat("diagnoser")):
        scored = calls_of(transcripts, lessons.calls.conversation_id[lessons.calls.scored])
        parts["call_records"] = write_records(diagnoser, scored)
        probes["call_record_scores"] = score_records(judge, parts["call_records"], keys)
    for name, probe in probes.items():
        parts |= probe.parts(name)
    facts = {
        "method": method,
        "diagnoser": EMBEDDED if method == "unavailable" else brand.settings.models.diagnoser,
        "judge": brand.settings.models.judge if method == "judged" else None,
        "calls": len(keys),
        "causes": keys.root_cause.nunique(),
        "copies": len(calls) - len(set(calls.values())),
        "skipped": skipped,
        "probes": [probe.detail for probe in probes.values() if probe.detail],
    }
    return Output(rows, parts, facts=facts)


@dg.asset
@tracked(
    sources={
        **sources.thresholds("gates", "diagnosis_turns", "min_diagnosis_accuracy"),
        "brand.toml diagnosis.sure_accuracy": lambda brand: brand.settings.diagnosis.sure_accuracy,
    },
    needs_fresh_parents=True,
)
def diagnosis_gate(brand: BrandResource, diagnosis_scores: Stored) -> Output:
    """One row is a figure behind the verdict on early diagnosis: go, no-go or inconclusive. The part
    `diagnosis_curve` is the share of causes that are named after each number of turns."""
    scores, about = diagnosis_scores.table(), diagnosis_scores.facts
    overall = overall_curve(scores)
    rows, facts = run_gate(scores, overall, about, brand.thresholds.gates)
    stopping = stopping_rule(scores, brand.settings.diagnosis.sure_accuracy)
    labels = overall.turns.astype("string").add(" turns").fillna("whole call")
    return Output(
        rows,
        parts={
            "diagnosis_curve": overall,
            "diagnosis_curve.slices": sliced_curves(scores),
            "diagnosis_curve.measures": other_measures(scores),
            **stopping.parts("diagnosis_stopping"),
        },
        facts=facts | {"probes": [*filter(None, [stopping.detail]), *about["probes"]]},
        plot=overall.accuracy.set_axis(labels).dropna().to_dict(),
    )
