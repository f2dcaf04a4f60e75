"""Scores for replies, the tests of the judge that gives them, and the retrieval ablation."""

from supportgate_dagster.defs import sources
from supportgate_dagster.defs.brand_asset import Step, brand_asset
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.store.build import Output
from supportgate_dagster.store.files import fingerprint


def _has_replies(brand: Brand) -> bool:
    return brand.has_labels and (brand.has_history or bool(brand.system_files))


def _ratings(brand: Brand) -> str:
    from supportgate_dagster.labels.ratings import read_ratings

    return fingerprint(read_ratings(brand.table_file("ratings")).to_json(orient="values"))


@brand_asset(
    code_version="1",
    deps=["predictions", "baselines", "systems", "golden_set", "judge_validity"],
    sources=sources.model("encoder", "judge"),
    applies=_has_replies,
    heavy=True,
)
def judge_scores(step: Step) -> Output:
    """One system's reply to one scored message, rated from 1 to 5 for helpfulness, groundedness, tone and
    safety by a judge that cannot tell who wrote it. `judge_status` says whether to believe that judge."""
    from supportgate_dagster.evaluation.judging import replies
    from supportgate_dagster.evaluation.judging.judge import NO_REPLY
    from supportgate_dagster.evaluation.judging.language_model import configured_judge

    build, judge = step.build, configured_judge(step.models)
    golden = build.table("golden_set")
    others = [build.table(name) for name in ("baselines", "systems") if build.has(name)]
    answers = replies.gather_replies(golden, build.table("predictions"), others)
    pool = replies.pool_evidence(answers)
    rows = replies.score_replies(judge, golden, answers, pool)
    no_reply = int((rows.unscored == NO_REPLY).sum())
    unscored, status = int(rows.unscored.count()) - no_reply, build.facts("judge_validity")["status"]
    return Output(
        rows.assign(judge_status=status),
        parts={"evidence": replies.pool_table(pool)},
        facts={"judge": judge.name, "judge_status": status, "unscored": unscored, "no_reply": no_reply},
    )


@brand_asset(
    code_version="1",
    deps=["vector_index", "golden_set"],
    sources={**sources.model("encoder", "judge"), "ratings": _ratings},
    applies=lambda brand: _has_replies(brand) or brand.table_file("ratings") is not None,
    heavy=True,
)
def judge_validity(step: Step) -> Output:
    """One test of the judge: how often it ranks a real reply above a kind of spoiled one, or a measure of its
    agreement with people. The judge named `recorded` is the `judge_score` column of the ratings file."""
    from supportgate_dagster.agent.replies.retrieval import PastReplies
    from supportgate_dagster.evaluation.judging.language_model import configured_judge
    from supportgate_dagster.evaluation.judging.real_replies import real_cases
    from supportgate_dagster.evaluation.judging.validity import check_judge
    from supportgate_dagster.files.skipped import log_skipped
    from supportgate_dagster.labels.ratings import read_ratings

    build, judge = step.build, configured_judge(step.models)
    index = PastReplies.open(build.folder("vector_index")) if build.has("vector_index") else None
    real = real_cases(
        build.optional("vector_index"),
        build.optional("golden_set"),
        index,
        step.models.encoder,
        judge.probe_size,
    )
    ratings = read_ratings(step.brand.table_file("ratings"))
    log_skipped(f"{step.brand.name}'s ratings", skipped := ratings.attrs.pop("skipped", {}))
    found = check_judge(judge, real, ratings)
    return Output(
        found.rows,
        parts={"pairs": found.pairs},
        facts={
            "judge": judge.name,
            "status": found.status,
            "detail": found.detail,
            "rated": found.rated,
            "skipped": skipped,
        },
        plot=found.rows[found.rows.check == "probe"].set_index("subject").value.dropna().to_dict(),
    )


@brand_asset(
    code_version="1",
    deps=["judge_scores", "judge_validity", "golden_set"],
    sources={"ratings": _ratings},
    applies=_has_replies,
)
def corrected_scores(step: Step) -> Output:
    """One system's mean score on one dimension as people would give it: the judge's mean, corrected by
    randomly drawn ratings of that system's replies. Null until there are ten of those."""
    from supportgate_dagster.evaluation.judging.correction import correct_scores
    from supportgate_dagster.labels.ratings import read_ratings

    ratings = read_ratings(step.brand.table_file("ratings"))
    rows = correct_scores(step.build.table("judge_scores"), step.build.table("golden_set"), ratings)
    overall = rows[(rows.dimension == "score") & rows.value.notna()]
    return Output(
        rows.assign(judge_status=step.build.facts("judge_validity")["status"]),
        facts={"corrected_systems": len(overall)},
        plot=overall.set_index("system").value.to_dict(),
    )


@brand_asset(
    code_version="1",
    deps=["predictions", "classifier", "vector_index", "golden_set", "judge_validity"],
    sources={**sources.model("encoder", "drafter", "judge"), **sources.agent("top_k", "max_reply_chars")},
    applies=lambda brand: brand.has_history and brand.has_labels,
    heavy=True,
)
def ablation(step: Step) -> Output:
    """One measure of the drafts that are written from k past exchanges, on training rows, with its paired
    difference from the brand's own `top_k`. Only `reply_score` rests on the judge."""
    from supportgate_dagster.agent.learning.folds import affinities
    from supportgate_dagster.agent.replies.drafting import Drafter
    from supportgate_dagster.agent.replies.retrieval import PastReplies
    from supportgate_dagster.evaluation.judging import ablation as study
    from supportgate_dagster.evaluation.judging.language_model import configured_judge

    build, models, settings = step.build, step.models, step.brand.settings.agent
    index, chat = PastReplies.open(build.folder("vector_index")), models.chat("drafter")
    limit = study.MAX_ROWS_WITH_A_LANGUAGE_MODEL if chat or models.chat("judge") else study.MAX_ROWS
    chosen = study.choose_rows(build.table("golden_set"), build.table("predictions"), limit)
    drafter = Drafter(chat, settings.max_reply_chars, index.vocabulary)
    experiment = study.Ablation(index, drafter, configured_judge(models), models.encoder, affinities(build))
    drafts = experiment.drafts(chosen, sorted({*study.DEPTHS, settings.top_k}))
    rows, status = study.summarize(drafts, settings.top_k), build.facts("judge_validity")["status"]
    return Output(
        rows.assign(judge_status=rows.metric.map({"reply_score": status}).astype("string")),
        parts={"drafts": drafts},
        facts={"messages": len(chosen), "against": settings.top_k, "judge_status": status},
    )
