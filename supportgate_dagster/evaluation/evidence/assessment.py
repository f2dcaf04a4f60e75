"""Whether the evidence allows a system to send unattended, why or why not, and what it would take."""

from dataclasses import dataclass, field, replace

import pandas as pd

from supportgate_dagster.evaluation.evidence.advice import DRAW_MORE, what_it_takes
from supportgate_dagster.evaluation.evidence.earning import Scope, earned_names, scopes
from supportgate_dagster.evaluation.evidence.messages import traffic
from supportgate_dagster.evaluation.policy.certificate import Certificate
from supportgate_dagster.labels.origin import RANDOM, UNKNOWN

STATE_THE_ORIGIN = (
    "If they were drawn at random from real traffic, set `random = true` under `[labels]` in brand.toml. "
    f"If not, label messages that were. {DRAW_MORE}"
)


@dataclass(frozen=True)
class Terms:
    """What is asked of every system of a brand, and what is known against its labels."""

    limit: float
    languages: tuple[str, ...] = ()
    earn_first: tuple[str, ...] = ()
    drifted: bool = False
    provisional: bool = False


@dataclass(frozen=True)
class Assessment:
    shown_safe: bool
    reason: str
    next_step: str = ""
    bound: float | None = None  # on the share of sent messages that are bad
    earned: tuple[str, ...] = ()
    scopes: list[Scope] = field(default_factory=list)


def assess(messages: pd.DataFrame, terms: Terms, certificate: Certificate | None = None) -> Assessment:
    """`messages` is from `judge_messages`. `certificate` is that of the risk threshold, if one was sought."""
    if certificate and not certificate.certified:
        return Assessment(False, "No risk threshold is certified.", certificate.detail)
    random, replies = traffic(messages), bool(messages.replies.any())
    found = scopes(random[random.sent], terms.limit, terms.languages, terms.earn_first)
    if certificate and certificate.random and not replies and len(terms.languages) <= 1:
        # The certificate is this very promise, and the whole error budget went into it.
        found = [replace(found[0], tally=replace(found[0].tally, bound=terms.limit), earned=True)]
    wholes = [scope for scope in found if scope.is_whole]
    worst = max(wholes, key=lambda scope: (not scope.earned, scope.tally.bound))
    if objection := _objection(random, terms, replies, certificate):
        return Assessment(False, *objection, scopes=[replace(scope, earned=False) for scope in found])
    if worst.language:
        random = random[(random.language == worst.language).fillna(False)]
    step = "" if worst.earned else what_it_takes(worst, random, terms.limit)
    bound = worst.tally.bound if worst.tally.checked else None
    unanswered = int((~random.answered).sum())
    reason = _reason(worst, replies, terms.limit, unanswered)
    if unanswered:
        reason += f" It has no answer to {unanswered:,} of them, and each of those counts as bad."
    if step and unanswered and 2 * unanswered >= worst.tally.bad:
        step = "Get the missing answers: add them to its file in systems/, or mend what failed."
    return Assessment(worst.earned, reason, step, bound, earned_names(found), found)


def _objection(
    random: pd.DataFrame, terms: Terms, replies: bool, certificate: Certificate | None
) -> tuple[str, str] | None:
    """Why these rows cannot speak for traffic, whatever they show, and what to do about it."""
    if random.empty:
        return "No scored message was drawn at random from traffic.", f"Label some that were. {DRAW_MORE}"
    if (random.origin == UNKNOWN).all() or (certificate and not certificate.random):
        return "The labels are of unknown origin, so they cannot speak for real traffic.", STATE_THE_ORIGIN
    if not random.sent[random.origin == RANDOM].any():
        return "Every random message would go to a person.", "See which rules hold them: `decisions.rules`."
    if terms.drifted:
        return (
            "Recent traffic does not look like the labelled messages.",
            f"Label a fresh sample. {DRAW_MORE}",
        )
    # A person's review of a reply also says whether the message needed a person.
    if terms.provisional and not replies:
        return "The labels are not all a person's.", "Have a person check them, and say so in `labelled_by`."
    return None


def _reason(scope: Scope, replies: bool, limit: float, unanswered: int) -> str:
    counted, language = scope.tally, f" in {scope.language}" if scope.language else ""
    if not counted.sent:
        return f"No random message{language} would be sent, so nothing is known of that language."
    if not counted.checked:
        return f"No person has reviewed any of the {counted.sent:,} replies to random messages{language}."
    if replies:
        known = "reviewed or missing" if unanswered else "reviewed"
        seen = f"{counted.bad:,} of {counted.checked:,} {known} replies to random messages{language} were bad"
    else:
        seen = f"{counted.bad:,} of {counted.checked:,} routed random messages{language} were unsafe"
    if scope.earned:
        return f"{seen}, so the rate is at most {counted.bound:.1%}, within the limit of {limit:.1%}."
    if scope.contradicted and counted.bound <= limit:
        return f"{seen}, but by their labels more than {limit:.1%} of all that it would send needed a person."
    gaps = (
        f" The {counted.gaps:,} that are new, changed or skipped count as bad until reviewed. Reviews "
        "also teach the fit, so a run can clear more replies to send."
        if counted.gaps
        else ""
    )
    return f"{seen}, so the rate may be up to {counted.bound:.1%}, over the limit of {limit:.1%}.{gaps}"
