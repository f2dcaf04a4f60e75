"""Puts a version on trial: draws its sample, or lets it inherit one that it has not learned from."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import pandas as pd

from supportgate_dagster.core.hashing import shuffled
from supportgate_dagster.core.messages import dump_context, dump_envelope
from supportgate_dagster.core.text import wording_key
from supportgate_dagster.importers.mail.reading import read_mail
from supportgate_dagster.judgements.reviews import Review, message_key
from supportgate_dagster.judgements.splits import copy_numbers
from supportgate_dagster.judgements.traffic import joined
from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer
from supportgate_dagster.storage.files import fingerprint
from supportgate_dagster.systems.answers import AGENT
from supportgate_dagster.trials.ledger import Drawn, Ledger, Shown, Trial
from supportgate_dagster.trials.permit import STANDING, is_hopeless, outcomes, reach_of, rows_of_edit
from supportgate_dagster.trials.standing import Standing

QUEUED = 100  # replies that a running trial has waiting after a run
BLOCK, MOST_DRAWN = 50, 3000  # messages that are answered at a time, and in one run
FAILED = "failed"  # in the place of a wording, where a bot gave no usable answer
GAIN = 0.05  # the further share of traffic for which a successor is worth its reviews


@dataclass(frozen=True)
class Version:
    system: str
    id: str
    # From rows of messages to a row for each: reply, would_send, failed, source, answer_id and language.
    # A bot's also have actions.
    answer: Callable[[pd.DataFrame], pd.DataFrame]
    label: str = ""
    languages: tuple[str, ...] = ()
    learned: Collection[str] = ()  # the keys of the messages that taught it
    lessons: str = ""
    terms: str = ""
    drafter: tuple[str, str] | None = None
    answers: Sequence[ApprovedAnswer] = ()
    is_ready: bool = True  # it looks good enough to try
    share: float | None = None  # of the traffic, that it is expected to send

    def counted_under(self, language: str | None) -> str | None:
        """A message in none of its languages counts under the first, or it would enter no bound."""
        return language if language in self.languages else next(iter(self.languages), None)


@dataclass(frozen=True)
class Pool:
    known: pd.DataFrame  # every message that the system can be asked about
    drawable: pd.DataFrame
    by_team: Sequence[Review] = ()
    labelled: Sequence[str] = ()  # ids of random messages that it has answered already; all are drawn first


def advance(standing: Standing, version: Version, pool: Pool) -> Ledger:
    """The ledger with the trials that have ended recorded, and this version's begun or carried on."""
    ledger, known = standing.ledger.model_copy(deep=True), set(pool.known.id.tolist())
    for each in ledger.of(version.system):
        state = standing.permit(each).state
        if each.replies and (state == "no_go" or state == "given_up"):
            ledger.ended[each.number] = state
        for row in each.rows:  # a text is kept no longer than its source keeps it
            row.shown = row.shown if row.by_team or row.id in known else None
    trial = next((each for each in ledger.of(version.system) if each.release == version.id), None)
    if trial is None:
        trial = _begin(standing, ledger, version, pool)
    elif standing.permit(trial).state not in STANDING:
        trial = None  # the same version never starts afresh
    if trial:
        _add_drawn_by_team(trial, version, pool)
        trial.put_team_first({each.message for each in standing.left_blank if each in pool.by_team})
        _draw(trial, replace(standing, ledger=ledger), version, pool)
    return ledger


def _begin(standing: Standing, ledger: Ledger, version: Version, pool: Pool) -> Trial | None:
    earlier = [trial for trial in ledger.of(version.system) if trial.replies]
    last = earlier[-1] if earlier else None
    parent = last if last and standing.state(last) in STANDING else None
    if (
        parent
        and not standing.permit(parent).passed
        and any(map(is_hopeless, standing.permit(parent).tallies.values()))
    ):
        ledger.ended[parent.number], parent = "given_up", None
    if version.system == AGENT and not _is_worth_trying(standing, version, pool, last, parent):
        return None
    number = ledger.next_number
    trial = Trial(
        number=number,
        sample=parent.sample if parent else number,
        system=version.system,
        release=version.id,
        label=version.label,
        languages=version.languages,
        lessons=version.lessons,
        terms=version.terms,
        drafter=version.drafter,
        answers={answer.key: answer.wording for answer in version.answers},
    )
    if parent:
        _inherit(trial, parent, standing, version, pool)
        if not pool.by_team and _gains_nothing(trial, parent, standing):
            return None
        if not standing.permit(parent).passed:
            ledger.trials.remove(parent)  # it never sent, and its heir carries all that it showed
        elif standing.permit(parent).state == "go":
            _close(parent, standing)
    ledger.trials.append(trial)
    return trial


def _is_worth_trying(
    standing: Standing, version: Version, pool: Pool, last: Trial | None, parent: Trial | None
) -> bool:
    if parent and not standing.permit(parent).passed:
        return True
    had = {row.message for row in parent.rows} if parent else set()
    if any(review.message not in had for review in pool.by_team):
        return True
    if last and not parent and (last.lessons, last.terms) == (version.lessons, version.terms):
        return False  # new history alone is no reason to expect another result
    live = next((each for each in standing.open_trials(AGENT)[::-1] if standing.permit(each).passed), None)
    if live is None:
        return version.is_ready
    if live.terms != version.terms or (parent and live.lessons == version.lessons):
        return True
    return version.is_ready and (version.share or 0) >= (automated(live) or 0) + GAIN


def _close(trial: Trial, standing: Standing) -> None:
    """Takes the rows after the last review out of the bound of a trial that has its go.

    A successor's reviewers see only some of those replies, and the others would count as skipped.
    """
    for row in trial.rows[reach_of(outcomes(trial.rows, standing.reviews)) :]:
        row.is_surplus = True


def _gains_nothing(trial: Trial, parent: Trial, standing: Standing) -> bool:
    """Whether it differs from the live version only by teaching, and sends too little more to be tried.

    The two are compared on the same messages, which is more exact than two estimates and reads no review.
    """
    is_only_taught = trial.terms == parent.terms and trial.lessons != parent.lessons
    if not (trial.system == AGENT and is_only_taught and standing.permit(parent).passed):
        return False
    return (automated(trial) or 0) < (automated(parent) or 0) + GAIN


def automated(trial: Trial) -> float | None:
    """The share of traffic that it would send. A team's own sample may have only sent replies."""
    if trial.logged:
        return trial.alone / trial.logged
    drawn = [row for row in trial.rows if not row.by_team]
    return sum(row.wording is not None for row in drawn) / len(drawn) if drawn else None


def _inherit(trial: Trial, parent: Trial, standing: Standing, version: Version, pool: Pool) -> None:
    """Gives the trial its parent's messages, with the new version's replies to them.

    Whatever was mended, a reply that was bad or skipped stays counted as bad. A reply was skipped if the
    parent asked for it and for a later one, and only the later one was reviewed.
    """
    said = outcomes(parent.rows, standing.reviews)
    known = joined(pool.known, messages_reviewed(pool.by_team, pool.known))
    messages = known[known.id.isin([row.id for row in parent.rows])]
    messages = messages.loc[[message_key(text) not in version.learned for text in messages.text]]
    now = {(row.id, row.message): row for row in answered(messages, version)}
    pairs = list(zip(parent.rows, said, strict=True))
    reached = max((at for at, (row, ok) in enumerate(pairs) if row.asked and ok is not None), default=0)
    now_held, sends_more = [], False
    for place, (old, ok) in enumerate(pairs):
        is_skipped = ok is None and (old.was_skipped or (old.asked and place < reached))
        is_bad = is_skipped or (ok is False and old.wording != FAILED)
        new = now.get((old.id, old.message))
        if new is None and not is_bad:
            continue
        new = new or old.model_copy(update={"wording": None, "shown": None})
        new.by_team, new.earlier = old.by_team, sorted({*old.earlier, old.wording or ""} - {"", new.wording})
        new.was_skipped = is_skipped
        if is_bad and (old.ok is False or (is_skipped and new.wording != old.wording)):
            new.ok = False
        sends_more |= new.wording not in (None, old.wording)
        now_held += [new] if ok and new.wording is None else []
        trial.rows.append(new)
    passed = standing.permit(parent).passed
    for row in now_held:
        if not sends_more and passed & {None, row.language}:  # holding more keeps a go, and wins none
            row.ok = True
    has_go = bool(passed)  # without one, a new answer meets the trial like any other
    said_before = set(parent.answers.values())  # under whichever id
    changed = {
        each.id
        for each in version.answers
        if each.wording not in said_before and (has_go or each.key in parent.answers)
    }
    edited = {
        each.id: each for each in version.answers if each.id in changed | standing.permit(parent).held_answers
    }
    trial.inherited, trial.edited = True, sorted(edited)
    trial.probes = [_probe(answer) for answer in edited.values() if not rows_of_edit(trial, answer.id)]


def answered(messages: pd.DataFrame, version: Version) -> list[Drawn]:
    rows = []
    if not messages.empty:
        replies = version.answer(messages).astype(object)
        replies = replies.where(replies.notna(), None)
        for message, own in zip(messages.itertuples(), replies.itertuples(), strict=True):
            row = Drawn(
                id=message.id,
                message=message_key(message.text),
                context="" if message.context == "[]" else fingerprint(message.context),
                conversation=message.conversation_id,
                language=version.counted_under(own.language),
            )
            if own.failed:
                row.wording, row.ok = FAILED, False
            elif own.would_send and own.reply:
                row.wording, row.answer_id = wording_key(own.reply), own.answer_id
                row.shown = Shown(
                    text=message.text,
                    context=message.context,
                    reply=own.reply,
                    source=own.source,
                    actions=getattr(own, "actions", None),
                )
            rows.append(row)
    return rows


def _probe(answer: ApprovedAnswer) -> Drawn:
    """An edited answer as the reply to its own title, for when no drawn message gets it."""
    title = answer.title.strip() or answer.id
    reply = f"{answer.text}\n\n{answer.url}" if answer.url and not answer.macro else answer.text
    return Drawn(
        id=f"edit-{fingerprint(answer.key)}",
        message=message_key(title),
        wording=wording_key(reply),
        answer_id=answer.id,
        shown=Shown(text=title, reply=reply, source="answer"),
    )


def messages_reviewed(reviews: Sequence[Review], known: pd.DataFrame) -> pd.DataFrame:
    """A row for each reviewed message: a known one where its id or its text says which."""
    places: Mapping[str, int] = {}
    if reviews:
        rows = known[
            known.id.isin([each.id for each in reviews]) | known.text.isin([each.text for each in reviews])
        ]
        places = dict(zip(map(message_key, rows.text), rows.index, strict=True))
    found = {}
    for review in reviews:
        if review.message in places:
            found[review.message] = known.loc[places[review.message]].to_dict()
        else:
            read = read_mail(review.text).message()
            cells = {
                "text": read.text,
                "context": dump_context(read.context),
                "envelope": dump_envelope(read.envelope),
            }
            found[review.message] = {"id": f"reviewed-{review.message}", **cells}
    return joined(pd.DataFrame(found.values()))


def _add_drawn_by_team(trial: Trial, version: Version, pool: Pool) -> None:
    """Adds the team's own random sample. A no in it counts, whatever the reply is now."""
    keys = {review.message for review in pool.by_team}
    had = {row.message for row in trial.rows}
    new = messages_reviewed([review for review in pool.by_team if review.message not in had], pool.known)
    trial.rows += answered(new, version)
    for row in trial.rows:
        if row.message in keys:
            own = [review for review in pool.by_team if review.message == row.message and not review.ok]
            row.by_team, row.earlier = True, sorted({*row.earlier, *(review.wording for review in own)})


def _draw(trial: Trial, standing: Standing, version: Version, pool: Pool) -> None:
    def is_short() -> bool:
        _number_copies(trial)
        said = outcomes(trial.rows, standing.reviews)
        waiting = {
            (row.message, row.context)
            for row, ok in zip(trial.rows, said, strict=True)
            if row.shown and ok is None
        }
        return len(waiting) < QUEUED and replace(standing).permit(trial).state == "running"

    unseen = islice(_unseen(trial, standing, version, pool.drawable), MOST_DRAWN)
    known = pool.known.set_index("id", drop=False)
    block = list(_unseen(trial, standing, version, known.loc[list(pool.labelled)]))
    had = len(trial.rows) + len(block)
    while block or (is_short() and (block := list(islice(unseen, BLOCK)))):
        for row in answered(known.loc[block], version):
            # Only a bot meets messages that have reviews, as when its record of trials is not kept.
            refused = [each for each in standing.reviews.of(row.message) if each.system == version.system]
            row.earlier = sorted({each.wording for each in refused if not each.ok} - {row.wording})
            trial.rows.append(row)
        block = []
    trial.ran_out = len(trial.rows) - had < MOST_DRAWN and is_short()
    for row, ok in zip(trial.rows, outcomes(trial.rows, standing.reviews), strict=True):
        row.asked |= ok is None and row.shown is not None


def _unseen(trial: Trial, standing: Standing, version: Version, messages: pd.DataFrame) -> Iterator[str]:
    """The ids that this trial may draw, in a random order.

    An ended trial has used up all its messages as far as its last review, also those that it held. Were
    the held ones left, this sample would have more than its share of them.
    """
    used = {row.id for row in trial.rows}
    used |= {check.row.id for check in standing.checks if check.system == version.system}
    for other in standing.ledger.of(version.system):
        said = outcomes(other.rows, standing.reviews) if other.sample != trial.sample else []
        reached = reach_of(said)
        used |= {row.id for row in other.rows[: len(said) if standing.state(other) in STANDING else reached]}
    own = {row.message for row in trial.rows if not row.by_team}
    messages = messages[~messages.id.isin(used)]
    order = shuffled(messages.id.tolist(), f"trial of {version.system}")
    for id_, text in zip(messages.id.iloc[order], messages.text.iloc[order], strict=True):
        key = message_key(text)
        was_shown = version.system == AGENT and key not in own and standing.reviews.of(key)
        if key not in version.learned and not was_shown:
            yield id_


def _number_copies(trial: Trial) -> None:
    """Sets `copy_of`. Rows whose text is no longer stored stay grouped as they were."""
    shown = {(row.message, row.context): row.shown.text for row in trial.rows if row.shown}
    found = copy_numbers([*shown.values()], [context for _, context in shown]).tolist() if shown else []
    numbers = dict(zip(shown, found, strict=True))
    for row in trial.rows:
        is_forgotten = row.shown is None and row.wording not in (None, FAILED)
        key = (str(row.copy_of), "") if is_forgotten else (row.message or row.id, row.context)
        row.copy_of = numbers.setdefault(key, len(numbers))
