"""Early diagnosis. Answer keys reach a predictor only as `diagnosis_examples`: other calls' labels."""

from supportgate_dagster.core.settings.brand import EMBEDDED
from supportgate_dagster.core.settings.thresholds import Thresholds
from supportgate_dagster.defs import sources
from supportgate_dagster.defs.brand_asset import Source, Step, brand_asset
from supportgate_dagster.files.skipped import log_skipped
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.store.build import Output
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


@brand_asset(code_version="1", deps=["conversations"], sources=_export("transcripts"), applies=_has_keys)
def transcripts(step: Step) -> Output:
    """One row is a turn of a call: who spoke and what they said, and nothing else about the call."""
    from supportgate_dagster.diagnosis.inputs import read_transcripts

    rows = read_transcripts(step.build.optional("conversations", "turns"), step.brand.calls_folder)
    return Output(rows, facts={"calls": int(rows.conversation_id.nunique())})


@brand_asset(
    code_version="1",
    deps=["transcripts"],
    sources={
        "root_causes.csv": lambda brand: sources.optional_file(brand.table_file("root_causes")),
        **_export("ground_truth"),
    },
    applies=_has_keys,
)
def answer_keys(step: Step) -> Output:
    """One row is a call's true cause, with whatever else is known of its kind and its outcome."""
    from supportgate_dagster.diagnosis.inputs import read_keys, with_transcripts

    brand, ids = step.brand, step.build.table("transcripts", columns=["conversation_id"]).conversation_id
    rows = with_transcripts(read_keys(brand), ids, brand.table_file("root_causes"))
    skipped = rows.attrs.pop("skipped")
    log_skipped(f"{brand.name}'s answer keys", skipped)
    return Output(rows, facts={"calls": len(rows), "causes": rows.root_cause.nunique(), "skipped": skipped})


@brand_asset(
    code_version="1",
    deps=["answer_keys"],
    sources={
        "brand.toml diagnosis.causes": lambda brand: brand.settings.diagnosis.causes,
        **sources.model("diagnoser"),
        **_judge_where_used(),
    },
    applies=_has_keys,
)
def diagnosis_examples(step: Step) -> Output:
    """One row is a label that one fold's predictor may learn from, always that of a call outside the fold.
    The part `calls` gives each call's fold."""
    from supportgate_dagster.diagnosis.examples import choose_method, prepare_lessons

    keys = step.build.table("answer_keys")
    method = choose_method(keys.root_cause, step.brand.settings)
    lessons = prepare_lessons(keys, method)
    return Output(lessons.examples, parts={"calls": lessons.calls}, facts={"method": method})


@brand_asset(
    code_version="1",
    deps=["transcripts", "diagnosis_examples"],
    sources=sources.model("encoder", "diagnoser"),
    applies=_has_keys,
    heavy=True,
)
def diagnosis_predictions(step: Step) -> Output:
    """One row is the diagnoser's guess from one window of one call: its cause, category and outcome."""
    from supportgate_dagster.diagnosis.examples import Lessons
    from supportgate_dagster.diagnosis.predictions import predict

    build = step.build
    lessons = Lessons(build.table("diagnosis_examples", "calls"), build.table("diagnosis_examples"))
    method = build.facts("diagnosis_examples")["method"]
    rows = predict(build.table("transcripts"), lessons, method, step.models)
    return Output(rows, facts={"method": method, "errors": int(rows.error.count())})


@brand_asset(
    code_version="1",
    deps=["diagnosis_predictions", "answer_keys", "transcripts"],
    sources=_judge_where_used(),
    applies=_has_keys,
    heavy=True,
)
def diagnosis_scores(step: Step) -> Output:
    """One row is a guess beside its answer key: whether it is right, and whether the window gave it away."""
    from supportgate_dagster.diagnosis.calls import calls_of
    from supportgate_dagster.diagnosis.scores import score

    build, models = step.build, step.brand.settings.models
    keys, method = build.table("answer_keys"), build.facts("diagnosis_predictions")["method"]
    calls = calls_of(build.table("transcripts"), keys.conversation_id)
    judge = step.models.chat("judge") if _has_two_models(step.brand) else None
    return Output(
        score(build.table("diagnosis_predictions"), keys, calls, method, judge),
        facts={
            "method": method,
            "diagnoser": EMBEDDED if method == "unavailable" else models.diagnoser,
            "judge": models.judge if method == "judged" else None,
            "copies": len(calls) - len(set(calls.values())),
            "skipped": build.facts("answer_keys")["skipped"],
        },
    )


@brand_asset(code_version="1", deps=["diagnosis_scores"], applies=_has_keys)
def diagnosis_curve(step: Step) -> Output:
    """One row is the share of calls whose specific cause is named from their first `turns` turns, or from all
    where that is null. The parts give it for each kind of call, and score categories and next questions."""
    from supportgate_dagster.diagnosis import curve

    scores, about = step.build.table("diagnosis_scores"), step.build.facts("diagnosis_scores")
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


@brand_asset(code_version="1", deps=["thresholds", "diagnosis_curve", "diagnosis_scores"], applies=_has_keys)
def diagnosis_gate(step: Step) -> Output:
    """One row is a figure behind the verdict on early diagnosis: go, no-go or inconclusive."""
    from supportgate_dagster.diagnosis.gate import run_gate

    build = step.build
    rows, facts = run_gate(
        build.table("diagnosis_scores"),
        build.table("diagnosis_curve"),
        build.facts("diagnosis_scores"),
        Thresholds.model_validate(build.facts("thresholds")).gates,
    )
    return Output(rows, facts=facts)


@brand_asset(
    code_version="1",
    deps=["diagnosis_scores"],
    sources={"brand.toml diagnosis.sure_accuracy": lambda brand: brand.settings.diagnosis.sure_accuracy},
    applies=_has_keys,
)
def diagnosis_stopping(step: Step) -> Output:
    """One row is the accuracy, coverage or median turn of a diagnoser that speaks only once it is sure."""
    from supportgate_dagster.diagnosis.stopping import stopping_rule

    target = step.brand.settings.diagnosis.sure_accuracy
    rows, calls, facts = stopping_rule(step.build.table("diagnosis_scores"), target)
    return Output(rows, parts={"calls": calls}, facts=facts)


@brand_asset(
    code_version="1", deps=["diagnosis_predictions", "answer_keys", "transcripts"], applies=_has_keys
)
def escalation_foresight(step: Step) -> Output:
    """One row is a measure of how well the diagnoser or a keyword trigger foresees escalations, at one window
    or over all. Empty where the answer keys do not say how calls ended."""
    from supportgate_dagster.diagnosis.calls import calls_of
    from supportgate_dagster.diagnosis.foresight import foresee

    build = step.build
    keys = build.table("answer_keys")
    turns = calls_of(build.table("transcripts"), keys.conversation_id)
    rows, calls, facts = foresee(build.table("diagnosis_predictions"), keys, turns)
    return Output(rows, parts={"calls": calls}, facts=facts)


@brand_asset(
    code_version="1",
    deps=["transcripts", "diagnosis_examples"],
    sources=sources.model("diagnoser"),
    applies=_has_two_models,
    heavy=True,
)
def call_records(step: Step) -> Output:
    """One row is the diagnoser's record of a finished call: issue, cause, abandoned paths and resolution."""
    from supportgate_dagster.diagnosis.calls import calls_of
    from supportgate_dagster.diagnosis.records import write_records

    folds, chat = step.build.table("diagnosis_examples", "calls"), step.models.chat("diagnoser")
    assert chat is not None
    calls = calls_of(step.build.table("transcripts"), folds.conversation_id[folds.scored])
    return Output(write_records(chat, calls))


@brand_asset(
    code_version="1",
    deps=["call_records", "answer_keys"],
    sources=sources.model("judge"),
    applies=_has_two_models,
    heavy=True,
)
def call_record_scores(step: Step) -> Output:
    """One row is a field of the post-call record, and how often it agrees with the answer key."""
    from supportgate_dagster.diagnosis.records import score_records

    judge = step.models.chat("judge")
    assert judge is not None
    rows, calls, facts = score_records(
        judge, step.build.table("call_records"), step.build.table("answer_keys")
    )
    return Output(rows, parts={"calls": calls}, facts=facts)
