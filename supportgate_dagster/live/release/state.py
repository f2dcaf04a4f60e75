"""What is live for a brand right now. Every screen and command takes its account from here.

The latest build is another matter: it may have no go yet, or its gates or a rollback may have stopped it.
"""

from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from typing import Any, Literal

from supportgate_dagster.core.errors import InputError, SupportgateError
from supportgate_dagster.core.settings.thresholds import AutoSend
from supportgate_dagster.evaluation.intervals import Estimate
from supportgate_dagster.evaluation.metrics import estimate_of
from supportgate_dagster.home.answers import brand_answers
from supportgate_dagster.home.brand import Brand, Home
from supportgate_dagster.live.release.bundle import Bundle
from supportgate_dagster.live.release.pause import PauseEvent, current_pause
from supportgate_dagster.live.release.registry import Releases
from supportgate_dagster.storage.build import Build
from supportgate_dagster.systems.answers import AGENT
from supportgate_dagster.trials.standing import read_standing
from supportgate_dagster.trials.verdicts import evidence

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
    auto_send: AutoSend = False  # the stricter of the release's own and that of thresholds.toml
    has_go: bool = False  # for some language at least
    had_go: bool = False  # it is the live release, whether or not its go still holds
    evidence: str = ""  # what its trial shows
    lapses_at: datetime | None = None  # where that is near
    held_answers: tuple[str, ...] = ()  # under a go: edited, retired, gone, or new and not yet reviewed
    unreadable: str | None = None  # a file without which nothing is earned
    desk_sends: bool | Literal["earned"] | None = None  # desk.auto_send, or None without a desk
    run_due: bool = False  # the installed rules are not those that the release was measured with
    figures: dict[str, Estimate] = field(default_factory=dict)  # the release's own

    @property
    def is_earned(self) -> bool:
        return self.has_go and not (self.run_due or self.unreadable)

    @property
    def sends(self) -> bool:
        """Whether a reply may go out unattended. A server keeps answering with a release that it had loaded
        before the damage, so damage does not make this false."""
        return self.pause is None and (
            self.auto_send == "always" or (bool(self.auto_send) and self.is_earned)
        )

    @property
    def unproven(self) -> bool:
        """It clears replies that no go covers."""
        return self.sends and not self.has_go

    @property
    def label(self) -> str:
        if self.pause:
            return "Paused"
        if self.damage:
            return "Damaged"
        if self.release is None:
            return "No release"
        return "Sending" if self.sends else "Drafts only" if self.auto_send else "Shadow mode"

    @property
    def tone(self) -> Literal["good", "warn", "bad", "plain"]:
        if self.damage:
            return "bad"
        if self.pause or self.warnings or self.unproven:
            return "warn"
        return "good" if self.sends else "plain"

    @property
    def headline(self) -> str:
        return self._headline(f"Release {self.release}")

    def _headline(self, name: str) -> str:
        release = name + (", pinned by a rollback," if self.pinned else "")
        if self.pause:
            return "Sending is paused: every message goes to a person."
        if self.damage:
            return f"{release} cannot be loaded." if self.release else "The releases cannot be read."
        if self.release is None:
            return "There is no release, so nothing answers messages."
        if not self.auto_send:
            return f"{release} answers in shadow mode: nothing is sent."
        if not self.sends:
            return f"{release} only drafts: " + (
                "its go is on hold." if self.has_go else "nothing is sent without a go."
            )
        return f"{release} is sending replies" + ("." if self.has_go else ", and is not shown safe.")

    @property
    def senders(self) -> str | None:
        """A release only allows a reply. Whether a customer gets it is up to a desk or a caller."""
        if not self.sends:
            return None
        return {
            None: "No desk is connected, so only a caller of the API can send its replies.",
            False: "The desk leaves drafts only, so only a caller of the API can send its replies.",
            "earned": "The desk is set to send those that are earned.",
            True: "The desk is set to send them.",
        }[self.desk_sends]

    @property
    def warnings(self) -> list[str]:
        return self._warnings(
            f"`supportgate run {self.brand}`", f"`supportgate rollback {self.brand} --unpin`", by_id=True
        )

    def _warnings(self, run: str, unpin: str, by_id: bool = False) -> list[str]:
        warnings = []
        if self.unreadable:
            warnings.append(f"No reply is earned until this is mended: {self.unreadable}")
        if self.had_go and not self.has_go and self.evidence:
            warnings.append(f"It has lost its go. {self.evidence}")
        if self.lapses_at:
            warnings.append(
                f"Its go lapses on {self.lapses_at:%Y-%m-%d}, unless the spot checks are reviewed."
            )
        if held := self.held_answers:
            names = ", ".join(held[:5]) + (f" and {len(held) - 5:,} more" if held[5:] else "")
            names = names if by_id else f"{len(held):,} in all"
            warnings.append(
                f"It sends less than its trial shows, since it holds the answers that changed: {names}. "
                f"After {run}, the queue asks about any new wording."
            )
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
                f"so no reply is earned until {run} measures them."
            )
        return warnings

    @property
    def _in_console(self) -> dict[str, Any]:
        """With no id and no command. To a support lead, "sending" means that her desk does."""
        only_may = self.label == "Sending" and self.has_go and not self.desk_sends
        return {
            "label": "May send" if only_may else self.label,
            "headline": "The agent has a go." if only_may else self._headline("The agent"),
            "warnings": self._warnings("the next run", "“Unpin” on the Live page"),
        }

    def to_json(self) -> dict[str, Any]:
        words = {
            name: getattr(self, name)
            for name in ("sends", "label", "tone", "headline", "senders", "warnings")
        }
        return asdict(self) | {
            "paused": self.pause is not None,
            "pause": self.pause and self.pause.model_dump(mode="json") | {"sentence": self.pause.sentence},
            "released_at": self.released_at and self.released_at.isoformat(),
            "lapses_at": self.lapses_at and self.lapses_at.isoformat(),
            "figures": {metric: estimate._asdict() for metric, estimate in self.figures.items()},
            **words,
            "in_console": self._in_console,
        }


def live_state(home: Home, brand: str, release: str | None = None) -> LiveState:
    """It never raises: what cannot be read is named in `damage`. Given a `release`, as if that answered."""
    state = LiveState(brand, current_pause(home, brand))
    with suppress(InputError, OSError):
        if desk := home.brand(brand).settings.desk:
            state = replace(state, desk_sends=desk.auto_send)
    try:
        releases = Releases(home, brand)
        listing = releases.listing()
        if listing.current is None or (entry := listing.entry(release or listing.current)) is None:
            return state
        state = replace(state, release=entry.id, released_at=entry.released_at, pinned=bool(listing.pinned))
        state = replace(state, had_go=listing.live == entry.id)
        if damage := releases.damage(entry.id):
            state = replace(state, damage=f"In the release, {damage}.")
        bundle = releases.open(entry.id)
        is_latest = Build(home.build_folder(brand)).facts("candidate").get("id") == entry.id
        state = replace(state, auto_send=bundle.spec.policy.auto_send, run_due=bundle.rules_changed)
        state = _with_permit(replace(state, is_latest_build=is_latest), home.brand(brand), bundle)
        return replace(state, figures=_figures(bundle) | state.figures)
    except Exception as error:  # a bucket's client has errors of its own
        return replace(state, damage=state.damage or str(error))


def _with_permit(state: LiveState, brand: Brand, bundle: Bundle) -> LiveState:
    try:
        wanted, modes = brand.thresholds.policy.auto_send, [False, "earned", "always"]
        state = replace(state, auto_send=min(wanted, state.auto_send, key=modes.index))
        standing = read_standing(brand)
        if (trial := standing.trial_of(AGENT, bundle.id)) is None:
            return state
        permit = standing.permit(trial)
        state = replace(
            state,
            has_go=bool(permit.earned),
            evidence=evidence(standing, trial),
            lapses_at=permit.spot.lapses_at if permit.is_lapsing else None,
            figures={"bad_reply_rate": permit.weakest[1].estimate} if trial.replies else {},
        )
        if permit.earned and bundle.spec.answers:
            now = {each.wording for each in brand_answers(brand) if not each.left_out}
            changed = {key.rpartition("|")[0] for key, wording in trial.answers.items() if wording not in now}
            state = replace(state, held_answers=tuple(sorted(changed | permit.held_answers)))
    except (SupportgateError, OSError) as error:
        return replace(state, unreadable=str(error))
    return state


def _figures(bundle: Bundle) -> dict[str, Estimate]:
    """Those measured on labels when it was released. The bad-reply rate comes from today's reviews."""
    if not (bundle.folder / "bootstrap_metrics.parquet").exists():
        return {}
    rows = bundle.table("bootstrap_metrics")
    own = {row["metric"]: row for row in rows[rows.system == AGENT].to_dict("records")}
    return {
        metric: estimate_of(own[metric]) for metric in FIGURES if metric in own and metric != "bad_reply_rate"
    }
