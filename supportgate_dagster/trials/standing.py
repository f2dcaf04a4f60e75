"""Where each of a brand's trials stands at this moment. It needs no run, so a review counts at once."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from upath import UPath

from supportgate_dagster.home.bots import cache_key
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.judgements.reviews import Review, Reviews, message_key
from supportgate_dagster.storage.files import file_digest, fingerprint
from supportgate_dagster.systems.answers import AGENT
from supportgate_dagster.trials.ledger import Check, Ledger, SpotChecks, Trial, changing, path_of, read
from supportgate_dagster.trials.permit import STANDING, Permit, State, permit


@dataclass(frozen=True)
class Standing:
    ledger: Ledger
    checks: list[Check]
    reviews: Reviews
    limit: float
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    left_blank: Sequence[Review] = ()  # rows of the team's own sample that have no `ok`; only runs read them
    changed_drafters: frozenset[int] = frozenset()  # the trials whose drafting bot has changed since
    _permits: dict[int, Permit] = field(default_factory=dict, init=False)

    def permit(self, trial: Trial) -> Permit:
        if trial.number not in self._permits:
            checks, ending = self.checks_of(trial.system, trial.sample), self.ledger.ended.get(trial.number)
            self._permits[trial.number] = permit(
                trial,
                checks,
                self.reviews,
                self.limit,
                self.now,
                ending,
                trial.number in self.changed_drafters,
            )
        return self._permits[trial.number]

    def checks_of(self, system: str, sample: int) -> list[Check]:
        return [check for check in self.checks if (check.system, check.sample) == (system, sample)]

    def trial_of(self, system: str, release: str | None) -> Trial | None:
        return next((trial for trial in self.ledger.of(system) if trial.release == release), None)

    def state(self, trial: Trial) -> State:
        """The permit's, unless a later version has passed in its place. A rollback still finds its permit."""
        if ending := self.ledger.ended.get(trial.number):
            return ending
        own = self.permit(trial)
        later = [self.permit(each) for each in self.ledger.of(trial.system) if each.number > trial.number]
        is_replaced = own.state in STANDING and any(
            each.passed and each.passed >= own.passed for each in later
        )
        return "replaced" if is_replaced and not trial.in_use else own.state

    def in_use(self, system: str) -> list[Trial]:
        """The versions that a log shows to be serving, the worst first, and among equals the newest."""
        ranks = {"no_go": 0, "withdrawn": 0, "go": 2}
        serving = [trial for trial in self.ledger.of(system)[::-1] if trial.in_use]
        return sorted(serving, key=lambda trial: ranks.get(self.state(trial), 1))

    def open_trials(self, system: str) -> list[Trial]:
        return [trial for trial in self.ledger.of(system) if self.state(trial) in STANDING]

    def live_release(self, released: Collection[str], previous: str | None) -> str | None:
        """The one of the agent's releases that has its go, or had it and may still have it back."""
        live: Trial | None = None
        for trial in self.ledger.of(AGENT):
            if trial.replies and trial.release in released and trial.number not in self.ledger.ended:
                own = self.permit(trial)
                has_won = own.passed and (live is None or own.passed >= self.permit(live).passed)
                is_alone = live is None or not self.permit(live).passed
                if has_won or (trial.release == previous and own.state in STANDING and is_alone):
                    live = trial
        return live.release if live else None

    def drawn_by_team(self, system: str) -> list[Review]:
        """The rows of the team's own random sample, reviewed or not, that no finished trial has had."""
        samples = {trial.sample for trial in self.open_trials(system)}
        finished = [trial for trial in self.ledger.of(system) if trial.sample not in samples]
        used = {row.message for trial in finished for row in trial.rows if row.wording or row.by_team}
        return [
            review
            for review in (*self.reviews, *self.left_blank)
            if review.is_drawn_by_team and review.system in ("", system) and review.message not in used
        ]

    def teaching(self, labelled: Collection[str]) -> list[Review]:
        """The reviews that the agent may learn from. `labelled` are the keys of the golden messages."""
        trials = self.open_trials(AGENT)
        rows = [row for trial in trials for row in (*trial.rows, *trial.probes)]
        rows += [check.row for trial in trials for check in self.checks_of(AGENT, trial.sample)]
        withheld = {row.message for row in rows if row.wording or row.earlier or row.by_team}
        withheld |= {review.message for review in self.drawn_by_team(AGENT)}.difference(labelled)
        return [each for each in self.reviews if each.system in ("", AGENT) and each.message not in withheld]


_latest: dict[tuple[Path, bool], tuple[object, Standing]] = {}


def read_standing(brand: Brand) -> Standing:
    """It is worked out again only when a file has changed, or the hour has."""
    home, limit, now = brand.home, brand.thresholds.policy.max_unsafe_rate, datetime.now(UTC)
    files = (
        brand.table_file("reviews"),
        path_of(home, brand.name, Ledger),
        path_of(home, brand.name, SpotChecks),
    )
    key, stamp = (brand.folder, bool(home.subset)), (*map(digest_of, files), limit, f"{now:%F %H}")
    if key not in _latest or _latest[key][0] != stamp:
        ledger, spot = read(home, brand.name, Ledger), read(home, brand.name, SpotChecks)
        _latest[key] = (
            stamp,
            Standing(ledger, spot.checks, Reviews(home.brand(brand.name).reviews), limit, now),
        )
    standing = _latest[key][1]
    if (changed := _changed_drafters(brand, standing.ledger)) != standing.changed_drafters:
        _latest[key] = stamp, replace(standing, changed_drafters=changed)
    return _latest[key][1]


def standing_for_run(brand: Brand) -> Standing:
    """With the reviews as the run read them, so that all its steps agree while people go on reviewing."""
    ledger, spot = read(brand.home, brand.name, Ledger), read(brand.home, brand.name, SpotChecks)
    limit, left_blank = brand.thresholds.policy.max_unsafe_rate, list(Reviews(brand.left_blank))
    reviews, changed = Reviews(brand.reviews), _changed_drafters(brand, ledger)
    return Standing(ledger, spot.checks, reviews, limit, left_blank=left_blank, changed_drafters=changed)


def bot_version(brand: Brand, name: str) -> tuple[str, str]:
    """A digest of how the bot is called, which a release freezes, and one of its version, which none can."""
    called = {key: value for key, value in brand.settings.systems[name].identity.items() if key != "version"}
    return fingerprint(called), cache_key(brand, name)


def _changed_drafters(brand: Brand, ledger: Ledger) -> frozenset[int]:
    """The trials whose release would now call another version of the bot than the one that was reviewed."""
    tried = {trial.number: trial.drafter for trial in ledger.trials if trial.drafter}
    now = {bot_version(brand, name) for name in brand.settings.systems} if tried else set()
    called = {how for how, _ in now}
    return frozenset(number for number, bot in tried.items() if bot[0] in called and bot not in now)


def teaching_reviews(brand: Brand) -> list[Review]:
    if brand.reviews.empty:
        return []
    subjects = brand.labels.subject.fillna("").tolist()
    texts = [
        *brand.labels.text,
        *(f"{top}\n\n{text}" for top, text in zip(subjects, brand.labels.text, strict=True) if top),
    ]
    return standing_for_run(brand).teaching(set(map(message_key, texts)))


def digest_of(path: Path | UPath | None) -> str | None:
    with suppress(FileNotFoundError):
        return file_digest(path) if path else None
    return None


def record(brand: Brand, planned: Ledger, may_be_tried: bool, released: Collection[str]) -> Standing:
    """Saves a run's plan. The agent's trials stay as they were unless its build `may_be_tried`."""
    with changing(brand.home, brand.name, Ledger) as ledger:
        standing = standing_for_run(brand)
        trials = planned if may_be_tried else _with_todays_labels(planned, ledger)
        ledger.trials, ledger.ended = trials.trials, planned.ended | ledger.ended
        ledger.teaching_share = planned.teaching_share
        standing = replace(standing, ledger=ledger)
        needless = [trial for trial in ledger.trials if _is_needless(trial, ledger, standing, released)]
        for trial in ledger.trials:
            if standing.state(trial) not in STANDING:
                _forget_texts(trial)
        ledger.trials = [trial for trial in ledger.trials if trial not in needless]
    return replace(standing, ledger=ledger)


def _with_todays_labels(planned: Ledger, stored: Ledger) -> Ledger:
    """A plan also judges a routing agent's earlier versions anew, and that holds whatever the gates say."""
    rejudged = {trial.release: trial for trial in planned.of(AGENT) if not trial.replies}
    trials = [rejudged.get(trial.release, trial) for trial in stored.of(AGENT)]
    return planned.with_trials(AGENT, Ledger(trials=trials))


def _is_needless(trial: Trial, ledger: Ledger, standing: Standing, released: Collection[str]) -> bool:
    """Nothing can go back to its version, and a later trial has its sample."""
    has_heir = any(each.sample == trial.sample and each.number > trial.number for each in ledger.trials)
    is_over = not trial.replies or standing.state(trial) == "replaced"
    return has_heir and is_over and trial.release not in released


def _forget_texts(trial: Trial) -> None:
    trial.answers = {}
    for row in (*trial.rows, *trial.probes):
        row.shown = None
