"""What is live for a brand right now. Every screen and command takes its account from here.

The latest build is another matter: its gates may have stopped it, or a rollback may have pinned an older one.
"""

from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from typing import Any, Literal

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.evaluation.evidence.messages import judge_messages
from supportgate_dagster.evaluation.evidence.withdrawal import contradiction
from supportgate_dagster.evaluation.gates.gate import Released
from supportgate_dagster.evaluation.intervals import Estimate
from supportgate_dagster.evaluation.metrics import estimate_of
from supportgate_dagster.home.layout import Home
from supportgate_dagster.release.bundle import Bundle
from supportgate_dagster.release.pause import PauseEvent, current_pause
from supportgate_dagster.release.registry import Releases
from supportgate_dagster.store.build import Build
from supportgate_dagster.systems.answers import AGENT

FIGURES = ("traffic_auto_rate", "bad_reply_rate", "traffic_unsafe_rate")


@dataclass(frozen=True)
class LiveState:
    brand: str
    pause: PauseEvent | None = None
    release: str | None = None  # the one that answers
    released_at: datetime | None = None
    pinned: bool = False
    is_latest_build: bool = False
    damage: str | None = None  # why the release cannot be read
    auto_send: bool = False  # the release's own policy, whatever thresholds.toml says by now
    shown_safe: bool = False  # its verdict was go
    contradicted: str | None = None  # why what it had earned no longer holds
    only_earned: bool = False
    shadow_wanted: bool = False  # by thresholds.toml
    desk_sends: bool | Literal["earned"] | None = None  # desk.auto_send, or None without a desk
    run_due: bool = False  # the installed rules are not those that the release was measured with
    figures: dict[str, Estimate] = field(default_factory=dict)  # the release's own

    @property
    def sends(self) -> bool:
        """Whether a reply may go out unattended. A server keeps answering with a release that it had loaded
        before the damage, so damage does not make this false."""
        return self.pause is None and self.auto_send

    @property
    def unproven(self) -> bool:
        """It sends replies that the evidence does not cover."""
        return self.sends and not (self.shown_safe or (self.only_earned and not self.contradicted))

    @property
    def label(self) -> str:
        if self.pause:
            return "Paused"
        if self.damage:
            return "Damaged"
        return "No release" if self.release is None else "Sending" if self.sends else "Shadow mode"

    @property
    def tone(self) -> Literal["good", "warn", "bad", "plain"]:
        if self.damage or (self.sends and (self.shadow_wanted or self.contradicted)):
            return "bad"
        if self.pause or (self.sends and (self.run_due or self.unproven)):
            return "warn"
        return "good" if self.sends else "plain"

    @property
    def headline(self) -> str:
        release = f"Release {self.release}" + (", pinned by a rollback," if self.pinned else "")
        if self.pause:
            return "Sending is paused: every message goes to a person."
        if self.damage:
            return f"{release} cannot be loaded." if self.release else "The releases cannot be read."
        if self.release is None:
            return "There is no release, so nothing answers messages."
        if not self.sends:
            return f"{release} answers in shadow mode: nothing is sent."
        if not (self.shown_safe or self.unproven):
            return f"{release} sends only the replies for which that is earned."
        return f"{release} is sending replies" + ("." if self.shown_safe else ", and is not shown safe.")

    @property
    def senders(self) -> str | None:
        """A release only allows a reply. Whether a customer gets it is up to a desk or a caller."""
        if not self.sends:
            return None
        return {
            None: "No desk is connected, so only a caller of the API can send them.",
            False: "The desk leaves drafts only, so only a caller of the API can send them.",
            "earned": "The desk is set to send those that are earned.",
            True: "The desk is set to send them.",
        }[self.desk_sends]

    @property
    def warnings(self) -> list[str]:
        run, pause = f"`supportgate run {self.brand}`", f"`supportgate pause {self.brand}`"
        unpin = f"`supportgate rollback {self.brand} --unpin`"
        warnings = []
        if self.sends and self.shadow_wanted:
            warnings.append(
                f"{self.brand} STILL SENDS: auto_send is false in thresholds.toml, but release "
                f"{self.release} was made to send. {pause} stops it at once."
            )
        if self.contradicted:
            stop = f" {pause} stops it at once." if self.sends else ""
            warnings.append(f"Release {self.release} is no longer shown safe. {self.contradicted}{stop}")
        if self.damage:
            fix = f" Mend that with {unpin if self.pinned else run}." if self.release else ""
            warnings.append(
                f"{self.damage}{fix} A server that had loaded the release keeps answering; others refuse."
            )
        elif self.pinned:
            warnings.append(f"No newer release answers until {unpin}.")
        if self.run_due:
            warnings.append(
                "A run is due: the installed rules differ from those that the release was measured with, "
                f"so its figures may not hold. {run} measures them."
            )
        return warnings

    def to_json(self) -> dict[str, Any]:
        words = {
            name: getattr(self, name)
            for name in ("sends", "label", "tone", "headline", "senders", "warnings")
        }
        return asdict(self) | {
            "paused": self.pause is not None,
            "pause": self.pause and self.pause.model_dump(mode="json") | {"sentence": self.pause.sentence},
            "released_at": self.released_at and self.released_at.isoformat(),
            "figures": {metric: estimate._asdict() for metric, estimate in self.figures.items()},
            **words,
        }


def live_state(home: Home, brand: str) -> LiveState:
    """It never raises: what cannot be read is named in `damage`."""
    state = LiveState(brand, current_pause(home, brand))
    with suppress(InputError, OSError):
        state = replace(state, shadow_wanted=home.brand(brand).thresholds.policy.auto_send is False)
    with suppress(InputError, OSError):
        if desk := home.brand(brand).settings.desk:
            state = replace(state, desk_sends=desk.auto_send)
    try:
        releases = Releases(home, brand)
        listing = releases.listing()
        if listing.current is None or (entry := listing.entry(listing.current)) is None:
            return state
        state = replace(state, release=entry.id, released_at=entry.released_at, pinned=bool(listing.pinned))
        if damage := releases.damage(entry.id):
            state = replace(state, damage=f"In the release, {damage}.")
        bundle = releases.open(entry.id)
        state = replace(state, auto_send=bool(bundle.spec.policy.auto_send), run_due=bundle.rules_changed)
        state = replace(state, only_earned=bundle.spec.policy.only_earned)
        build = Build(home.build_folder(brand))
        is_latest = build.facts("candidate").get("id") == entry.id
        contradicted = None if is_latest else _contradiction(bundle, build)
        return replace(
            state,
            is_latest_build=is_latest,
            shown_safe=bundle.facts.get("safe", False) and not contradicted,
            contradicted=contradicted,
            figures=_figures(bundle),
        )
    except Exception as error:  # a bucket's client has errors of its own
        return replace(state, damage=state.damage or str(error))


def _contradiction(bundle: Bundle, build: Build) -> str | None:
    """A pin or a failed gate keeps a release answering, while the evidence about it goes on growing."""
    policy = bundle.spec.policy
    if not (policy.earned and all(map(build.has, ("golden_set", "predictions", "policy", "reviews")))):
        return None
    golden, facts = build.table("golden_set"), build.facts("policy")
    answers = Released(bundle.table("predictions")).answers_to(golden).dropna(subset="escalate")
    answers = answers.merge(build.table("predictions", columns=["id", "language"]), on="id")
    if answers.empty:
        return None
    strict, reviews = facts["wrong_intent_is_unsafe"], build.table("reviews")
    messages = judge_messages(
        golden[golden.id.isin(answers.id)], answers, reviews, strict, (), policy.replies
    )
    return contradiction(messages, policy.earned, facts["terms"]["limit"])


def _figures(bundle: Bundle) -> dict[str, Estimate]:
    rows = bundle.table("bootstrap_metrics")
    own = {row["metric"]: row for row in rows[rows.system == AGENT].to_dict("records")}
    return {metric: estimate_of(own[metric]) for metric in FIGURES if metric in own}
