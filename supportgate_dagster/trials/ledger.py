"""What was drawn for each trial and spot check. People's reviews are not here: they are in the brand's file.

evidence/<brand>/trials.json         the trials
evidence/<brand>/spot_checks.json    replies that were drawn after a go
evidence/<brand>/logs_seen.json      digests of the logged conversations, as the last run found them
"""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Literal, Self, TypeVar

from pydantic import BaseModel, Field
from upath import UPath

from supportgate_dagster.core.errors import SupportgateError
from supportgate_dagster.home.brand import Home
from supportgate_dagster.storage.build import FORMAT_VERSION, read_versioned
from supportgate_dagster.storage.files import write_atomically

Ending = Literal["no_go", "given_up", "withdrawn", "replaced"]


class Shown(BaseModel):
    """What a reviewer reads. It is kept only while a review may be asked for."""

    text: str
    context: str = "[]"
    reply: str
    source: str | None = None
    actions: str | None = None  # what a bot's tools did


class Drawn(BaseModel):
    """One message, and what the version does with it."""

    id: str
    message: str  # its key
    context: str = ""  # a digest of its earlier turns
    conversation: str = ""
    copy_of: int = 0  # equal for near-copies
    wording: str | None = None  # the key of the reply, unless the version holds the message
    earlier: list[str] = []  # the same, for the versions that had this sample before
    intent: str | None = None
    answer_id: str | None = None
    language: str | None = None
    by_team: bool = False  # the team drew it at random by itself
    asked: bool = False  # this version put it in the queue, since it had no review
    was_skipped: bool = False  # reviewers passed over this same reply in an earlier version's queue
    is_surplus: bool = False  # it was still unreviewed when a successor took over the sample of a go
    ok: bool | None = None  # where no review decides: a label, a failed call, or an outcome that was carried
    shown: Shown | None = None
    # A logged conversation has its own key for `message`, and its stamp for `wording`.
    is_whole: bool = False
    is_alone: bool = True  # no person took it over
    outdated: int = 0  # its yeses without a stamp that were given before it last changed


class Trial(BaseModel):
    number: int
    sample: int  # shared with the trials that it inherited from
    system: str
    release: str  # the agent's release, or a digest of a bot's version
    label: str = ""  # a bot's own name for that version
    replies: bool = True  # False for a system that only routes, which is judged on labels
    languages: tuple[str, ...] = ()
    inherited: bool = False
    lessons: str = ""  # a digest of what taught the version
    terms: str = ""  # and one of all else that people decided: answers, settings and rules
    drafter: tuple[str, str] | None = None  # where a team's bot writes its drafts: see `bot_version`
    answers: dict[str, str] = {}  # the wording of each approved answer, by its key
    edited: list[str] = []  # the ids of new or edited answers, whose wording people have still to accept
    objection: str = ""  # why these labels cannot speak for traffic, whatever they show
    ran_out: bool = False  # the last run wanted more messages than there were
    logged: int = 0  # for a log: how many conversations this version has there
    alone: int = 0  # and how many of those it handled without a person
    uncovered: int = 0  # and how many the team's own sample cannot have been drawn from
    in_use: bool = False  # the log shows that this version still serves customers
    rows: list[Drawn] = []
    probes: list[Drawn] = []  # for edited answers that no message of the sample gets. They enter no bound

    def put_team_first(self, left_blank: Collection[str]) -> None:
        """The team's rows count whatever else is unreviewed. Those that it left blank go before them, in the
        random order of their keys, so that each counts as skipped until it is reviewed."""
        self.rows.sort(
            key=lambda row: (0, row.message) if row.message in left_blank else (1 if row.by_team else 2, "")
        )


class Check(BaseModel):
    system: str
    sample: int  # 0 for a reply that went out without a go
    at: datetime = Field(default_factory=lambda: datetime.now(UTC))
    row: Drawn


class Ledger(BaseModel):
    format: int = FORMAT_VERSION
    trials: list[Trial] = []  # oldest first
    ended: dict[int, Ending] = {}  # by number
    teaching_share: float = 0  # of the traffic; no trial draws from that part

    @property
    def next_number(self) -> int:
        return max([*(trial.number for trial in self.trials), *self.ended], default=0) + 1

    def of(self, system: str) -> list[Trial]:
        return [trial for trial in self.trials if trial.system == system]

    def with_trials(self, system: str, other: "Ledger") -> Self:
        """With that system's trials as the other ledger has them."""
        trials = [trial for trial in self.trials if trial.system != system] + other.of(system)
        return self.model_copy(update={"trials": sorted(trials, key=lambda trial: trial.number)})


class SpotChecks(BaseModel):
    format: int = FORMAT_VERSION
    checks: list[Check] = []  # oldest first


class Seen(BaseModel):
    """The logged conversations as the last run found them, by system."""

    format: int = FORMAT_VERSION
    # By a conversation's key: `wording` and `outdated`, as in `Drawn`.
    conversations: dict[str, dict[str, tuple[str, int]]] = {}
    # The keys that came after reviews began, and wait for a go's spot checks.
    unchecked: dict[str, list[str]] = {}


Record = TypeVar("Record", Ledger, SpotChecks, Seen)
FILES = {Ledger: "trials.json", SpotChecks: "spot_checks.json", Seen: "logs_seen.json"}


def path_of(home: Home, brand: str, kind: type[Record]) -> UPath:
    return home.evidence_folder(brand) / FILES[kind]


def read(home: Home, brand: str, kind: type[Record]) -> Record:
    """A subset has no record of its own, and leaves the brand's alone."""
    path = path_of(home, brand, kind)
    try:
        return kind() if home.subset else read_versioned(path, kind)
    except FileNotFoundError:
        return kind()
    except ValueError as error:
        raise SupportgateError(
            f"{path} is damaged. Restore it, or delete its folder and earn sending again with a new trial."
        ) from error


@contextmanager
def changing(home: Home, brand: str, kind: type[Record]) -> Iterator[Record]:
    """The record as it is now, to change in place. It is saved if it has changed."""
    with home.lock(f"{brand}.{kind.__name__.lower()}"):
        record = read(home, brand, kind)
        before = record.model_dump_json()
        yield record
        if record.model_dump_json() != before and not home.subset:
            write_atomically(path_of(home, brand, kind), dumped(record), durable=True)


def dumped(record: Ledger | SpotChecks | Seen) -> bytes:
    fields = record.model_dump(mode="json", exclude_defaults=True)
    return json.dumps({"format": FORMAT_VERSION} | fields).encode()
