"""The Live page's routes for releases: the one that answers beside its successor, rolling back, unpinning."""

from typing import Any

from fastapi import APIRouter

from supportgate_dagster.app.console.access import needs
from supportgate_dagster.app.console.context import TheBrand
from supportgate_dagster.app.console.schemas import Body, Name
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.home.editing import ConflictError
from supportgate_dagster.live.release.changes import read_changes, record_change
from supportgate_dagster.live.release.comparison import differences, successor_of, trial_figures
from supportgate_dagster.live.release.pause import pause
from supportgate_dagster.live.release.registry import Releases
from supportgate_dagster.live.release.settling import settle
from supportgate_dagster.live.release.state import live_state
from supportgate_dagster.report.page.index import refresh_index
from supportgate_dagster.systems.answers import AGENT
from supportgate_dagster.trials.standing import read_standing

SHOWN_CHANGES = 20

router = APIRouter(prefix="/releases")


class Move(Body):
    by: Name
    to: Name  # the release that the page said would answer


@router.get("")
def releases(brand: TheBrand) -> dict[str, Any]:
    settle(brand.home, brand.name)  # the last review may have given the successor its go
    listing, standing = Releases(brand.home, brand.name).listing(), read_standing(brand)
    successor = successor_of(standing, listing)
    old, new = (standing.trial_of(AGENT, id_) for id_ in (listing.current, successor))

    def described(id_: str | None) -> dict[str, Any] | None:
        if id_ is None:
            return None
        state, trial = live_state(brand.home, brand.name, id_), standing.trial_of(AGENT, id_)
        return {
            "id": id_,
            **{name: getattr(state, name) for name in ("released_at", "has_go", "damage", "auto_send")},
            "needs_no_go": state.auto_send == "always" and not state.has_go,
            "is_earned": state.is_earned and bool(state.auto_send),
            "trial": trial and trial_figures(standing, trial),
        }

    return {
        "limit": standing.limit,
        "is_shadow": brand.thresholds.policy.auto_send is False,
        "live": described(listing.current),
        "successor": described(successor),
        "differences": differences(standing, old, new) if old and new and new.replies else None,
        "earlier": [described(id_) for id_ in reversed(listing.earlier)],
        "unpinned": described(listing.unpinned) if listing.pinned else None,
    }


@router.get("/changes")
def changes(brand: TheBrand) -> dict[str, Any]:
    return {"changes": read_changes(brand)[:SHOWN_CHANGES]}


@router.post("/rollback", dependencies=[needs("admin")])
def rollback(body: Move, brand: TheBrand) -> dict[str, Any]:
    releases = Releases(brand.home, brand.name)
    _prepare(brand, body, is_offered=body.to in releases.listing().earlier)
    record_change(brand, "rollback", body.by, releases.rollback(body.to).id)
    refresh_index(brand.home)
    return live_state(brand.home, brand.name).to_json()


@router.post("/unpin", dependencies=[needs("admin")])
def unpin(body: Move, brand: TheBrand) -> dict[str, Any]:
    releases = Releases(brand.home, brand.name)
    listing = releases.listing()
    _prepare(brand, body, is_offered=bool(listing.pinned) and body.to == listing.unpinned)
    record_change(brand, "unpin", body.by, releases.unpin().id)
    refresh_index(brand.home)
    return live_state(brand.home, brand.name).to_json()


def _prepare(brand: Brand, move: Move, is_offered: bool) -> None:
    """With `auto_send = "always"` a release sends without a go, and no button here may start that."""
    if not is_offered:
        raise ConflictError(
            "Nothing was done: the versions have changed since this page read them. Reload it."
        )
    if live_state(brand.home, brand.name, move.to).unproven:
        pause(brand.home, brand.name, "The version that now answers has no go.", by=move.by, automatic=True)
