"""Scores for replies, the tests of their judge, and the retrieval ablation."""

from functools import cache, partial

import dagster as dg
import pandas as pd

from supportgate_dagster.agent.learning.affinity import stored_affinity
from supportgate_dagster.agent.replies.drafting import Drafter, reply_limit
from supportgate_dagster.agent.replies.held_out import HeldOut
from supportgate_dagster.defs import sources
from supportgate_dagster.defs.queues import CALLS_MODELS, LAST
from supportgate_dagster.defs.resources import BrandResource, ModelsResource
from supportgate_dagster.defs.tracking import Source, tracked
from supportgate_dagster.evaluation.judging import ablation as study
from supportgate_dagster.evaluation.judging.judge import (
    NO_REPLY,
    gather_replies,
    pool_evidence,
    pool_table,
    score_replies,
)
from supportgate_dagster.evaluation.judging.language_model import configured_judge
from supportgate_dagster.evaluation.judging.learning import Adjustment
from supportgate_dagster.evaluation.judging.means import correct_scores
from supportgate_dagster.evaluation.judging.probes import real_cases
from supportgate_dagster.evaluation.judging.validity import check_judge, learn_from
from supportgate_dagster.home.answers import approved_texts
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.judgements.ratings import read_ratings
from supportgate_dagster.judgements.splits import subset_rows
from supportgate_dagster.storage.build import Output, Stored
from supportgate_dagster.storage.files import fingerprint
from supportgate_dagster.storage.skipped import log_skipped


def _has_replies(brand: Brand) -> bool:
    return brand.has_labels and (brand.has_history or brand.has_answers or brand.has_systems)


def _ratings(brand: Brand) -> str:
    return fingerprint(read_ratings(brand.table_file("ratings")).to_json(orient="values"))


def _judge_gates(brand: Brand) -> bool:
    """Whether the brand has asked that no release be made without a valid judge."""
    gates = brand.thresholds.gates
    return gates.judge_validity is True or gates.min_reply_score is not False


JUDGE: dict[str, Source] = {**sources.model("encoder", "judge"), sources.RATINGS: _ratings}


@dg.asset(op_tags=CALLS_MODELS)
@tracked(sources=JUDGE | {"thresholds.toml gates on the judge": _judge_gates}, applies=_has_replies)
def judge_scores(
    brand: BrandResource,
    models: ModelsResource,
    predictions: pd.DataFrame | None,
    baselines: pd.DataFrame | None,
    systems: pd.DataFrame | None,
    golden_set: pd.DataFrame,
    vector_index: Stored | None,
) -> Output:
    """One row is a system's reply to a scored message, rated from 1 to 5 for helpfulness, groundedness, tone
    and safety by a judge that cannot tell who wrote it. The part `corrected_scores` has each system's mean
    as people would give it."""
    ratings = read_ratings(brand.table_file("ratings"))
    judge = configured_judge(models, learn_from(configured_judge(models), ratings), approved_texts(brand))
    # The release comes after this asset, so it waits for the probes only where a gate depends on them.
    real = (
        real_cases(vector_index, golden_set, models.encoder, judge.probe_size)
        if _judge_gates(brand)
        else None
    )
    found = check_judge(judge, real, ratings)
    answers = gather_replies(
        golden_set, predictions, [rows for rows in (baselines, systems) if rows is not None]
    )
    pool = pool_evidence(answers)
    rows = score_replies(judge, golden_set, answers, pool).assign(judge_status=found.status)
    corrected = correct_scores(rows, golden_set, ratings).assign(judge_status=found.status)
    no_reply = int((rows.unscored == NO_REPLY).sum())
    return Output(
        rows,
        parts={"evidence": pool_table(pool), "corrected_scores": corrected},
        facts={
            "judge": judge.name,
            "judge_status": found.status,
            "detail": found.detail,
            "unscored": int(rows.unscored.count()) - no_reply,
            "no_reply": no_reply,
        },
    )


@dg.asset(op_tags=CALLS_MODELS | LAST)
@tracked(sources=JUDGE, applies=lambda brand: _has_replies(brand) or brand.table_file("ratings") is not None)
def judge_validity(
    brand: BrandResource, models: ModelsResource, vector_index: Stored | None, golden_set: pd.DataFrame | None
) -> Output:
    """One row is a test of the judge: how often it ranks a real reply above a kind of spoiled one, or a
    measure of its agreement with people. The judge named `recorded` is the ratings file's `judge_score`."""
    ratings = read_ratings(brand.table_file("ratings"))
    log_skipped(f"{brand.name}'s ratings", skipped := ratings.attrs.pop("skipped", {}))
    adjustment = learn_from(configured_judge(models), ratings)
    judge = configured_judge(models, adjustment, approved_texts(brand))
    found = check_judge(
        judge, real_cases(vector_index, golden_set, models.encoder, judge.probe_size), ratings
    )
    return Output(
        found.rows,
        parts={"pairs": found.pairs, "weights": adjustment.table()},
        facts={
            "judge": judge.name,
            "status": found.status,
            "detail": found.detail,
            "rated": found.rated,
            "learned": adjustment.weights is not None,
            "skipped": skipped,
        },
        plot=found.rows[found.rows.check == "probe"].set_index("subject").value.dropna().to_dict(),
    )


@dg.asset(op_tags=CALLS_MODELS | LAST)
@tracked(
    sources={
        **sources.model("encoder", "drafter", "judge"),
        **sources.agent("top_k", "max_reply_chars"),
        **sources.SUBSET,
    },
    applies=lambda brand: brand.has_labels and brand.settings.fronted is None,
)
def ablation(
    brand: BrandResource,
    models: ModelsResource,
    classifier: Stored,
    vector_index: Stored,
    golden_set: pd.DataFrame,
    judge_validity: Stored,
) -> Output:
    """One row is a measure of the drafts written from k past exchanges, on training rows, with its paired
    difference from the brand's own `top_k`. Only `reply_score` rests on the judge."""
    settings = brand.settings.agent
    held_out, chat = HeldOut.open(vector_index), models.chat("drafter")
    limit = study.MAX_ROWS_WITH_A_LANGUAGE_MODEL if chat or models.chat("judge") else study.MAX_ROWS
    chosen = study.choose_rows(subset_rows(golden_set, brand.home.subset), classifier.table(), limit)
    drafter = Drafter(
        chat, reply_limit(settings, held_out.replies), held_out.replies.vocabulary, brand.instructions
    )
    judge = configured_judge(
        models, Adjustment.from_table(judge_validity.table("weights")), approved_texts(brand)
    )
    experiment = study.Ablation(
        held_out, drafter, judge, models.encoder, cache(partial(stored_affinity, classifier))
    )
    drafts = experiment.drafts(chosen, sorted({*study.DEPTHS, settings.top_k}))
    rows, status = study.summarize(drafts, settings.top_k), judge_validity.facts["status"]
    return Output(
        rows.assign(judge_status=rows.metric.map({"reply_score": status}).astype("string")),
        parts={"drafts": drafts},
        facts={"messages": len(chosen), "against": settings.top_k, "judge_status": status},
    )
