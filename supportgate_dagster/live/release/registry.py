"""A brand's releases, and which of them answers messages.

releases/<brand>/shelf.json            the list below; replacing it is what switches releases
releases/<brand>/bundles/<id>/         a bundle, never changed
releases/<brand>/indexes/<version>/    a LanceDB database, shared by the bundles that name it
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import takewhile

from pydantic import BaseModel
from upath import UPath

from supportgate_dagster.core.errors import InputError, SupportgateError
from supportgate_dagster.home.brand import Home
from supportgate_dagster.live.release.bundle import SPEC, Bundle, read_spec
from supportgate_dagster.storage.build import FORMAT_VERSION, read_versioned
from supportgate_dagster.storage.files import (
    file_digest,
    fingerprint,
    first_damage,
    list_files,
    remove_tree,
    write_atomically,
)


class Entry(BaseModel):
    id: str
    released_at: datetime
    index: str | None
    digests: dict[str, str]
    withdrawn: bool = False  # by a rollback, so a later rollback passes over it


class ReleaseList(BaseModel):
    format: int = FORMAT_VERSION
    releases: list[Entry] = []  # oldest first
    pinned: str | None = None
    live: str | None = None  # it has a go, so it answers until a newer release has its own

    @property
    def current(self) -> str | None:
        return self.pinned or self.unpinned

    @property
    def unpinned(self) -> str | None:
        """The one that answers without a pin."""
        return self.live or (self.releases[-1].id if self.releases else None)

    @property
    def earlier(self) -> list[str]:
        """Those that a rollback may restore, oldest first."""
        before = takewhile(lambda entry: entry.id != self.current, self.releases)
        return [entry.id for entry in before if not entry.withdrawn]

    def entry(self, id_: str) -> Entry | None:
        return next((entry for entry in self.releases if entry.id == id_), None)


@dataclass(frozen=True)
class Releases:
    home: Home
    brand: str

    @property
    def folder(self) -> UPath:
        return self.home.releases_folder(self.brand)

    def listing(self) -> ReleaseList:
        path = self.folder / "shelf.json"
        try:
            return read_versioned(path, ReleaseList)
        except FileNotFoundError:
            return ReleaseList()
        except ValueError as error:
            raise SupportgateError(
                f"{path} is damaged. Restore it, or delete it and `supportgate run` to release afresh."
            ) from error

    def current(self) -> Bundle | None:
        id_ = self.listing().current
        return None if id_ is None else self.open(id_)

    def damage(self, id_: str) -> str | None:
        """What is wrong with a release's files, if anything."""
        if (entry := self.listing().entry(id_)) is None:
            return f"release {id_} was deleted"
        return first_damage(self.folder, entry.digests)

    def publish(self, candidate: Bundle, keep: int) -> ReleaseList:
        """Copy the candidate here and make it the newest release. A pin stays where it is."""
        with self._changing(prune=True) as listing:
            entry = listing.entry(candidate.id)
            if entry is None or self.damage(candidate.id):
                entry = self._store(candidate, listing)
            ordered = [*(other for other in listing.releases if other.id != entry.id), entry]
            in_use = [old for old in ordered[:-keep] if old.id in (listing.pinned, listing.live)]
            listing.releases = in_use + ordered[-keep:]
        return listing

    def set_live(self, id_: str | None) -> None:
        with self._changing() as listing:
            listing.live = id_ if id_ and listing.entry(id_) else None

    def rollback(self, to: str | None = None) -> Bundle:
        """Withdraw the current release, and pin one of those that are `earlier`: `to`, or the latest."""
        with self._changing() as listing:
            earlier = [id_ for id_ in listing.earlier if to in (None, id_)]
            if not earlier:
                raise InputError(
                    f"{self.brand} has no earlier release to roll back to. "
                    f"`supportgate pause {self.brand}` stops it sending."
                )
            previous = earlier[-1]
            if damage := self.damage(previous):
                raise SupportgateError(f"{self.brand} stays as it is: in its previous release, {damage}.")
            for entry in listing.releases:
                entry.withdrawn |= entry.id == listing.current
            listing.pinned = previous
        return self.open(previous)

    def unpin(self) -> Bundle:
        """Let the live release answer again, or without one the newest."""
        with self._changing() as listing:
            if listing.pinned is None:
                raise InputError(f"{self.brand} is not pinned.")
            listing.pinned = None
        return self.open(listing.live or listing.releases[-1].id)

    def replace(self, id_: str, bundle: Bundle) -> None:
        """Delete a release, and put another bundle in its place, with its date, pin and withdrawal."""
        with self._changing(prune=True) as listing:
            if entry := listing.entry(id_):
                stored = self._store(bundle, listing)
                entry.id, entry.index, entry.digests = stored.id, stored.index, stored.digests
                listing.pinned = stored.id if listing.pinned == id_ else listing.pinned
                listing.live = stored.id if listing.live == id_ else listing.live

    def discard(self, ids: Collection[str]) -> None:
        """Delete these releases' files, and any that no release names. They stay listed, as damaged, so that
        no other release starts to answer in their place. Their new ids make a server drop them."""
        with self._changing(prune=True) as listing:
            for entry in listing.releases:
                if entry.id in ids:
                    new = fingerprint(["discarded", entry.id])
                    listing.pinned = new if listing.pinned == entry.id else listing.pinned
                    listing.live = None if listing.live == entry.id else listing.live
                    entry.id, entry.index, entry.digests = new, None, {f"bundles/{new}/{SPEC}": ""}

    def open(self, id_: str) -> Bundle:
        folder = self.folder / "bundles" / id_
        spec = read_spec(folder)
        return Bundle(spec, folder, self.folder / "indexes" / spec.index if spec.index else None, self.home)

    def _store(self, candidate: Bundle, listing: ReleaseList) -> Entry:
        digests = self._copy(candidate.folder, f"bundles/{candidate.id}")
        if (index := candidate.spec.index) and candidate.index_folder is not None:
            sharers = [entry for entry in listing.releases if entry.index == index]
            if sharers and not self.damage(sharers[-1].id):
                index_digests = _below("indexes/", sharers[-1].digests)
            else:
                index_digests = self._copy(candidate.index_folder, f"indexes/{index}")
                for entry in sharers:  # the same index, built again, mends them too
                    entry.digests = _below("bundles/", entry.digests) | index_digests
            digests |= index_digests
        return Entry(id=candidate.id, released_at=datetime.now(UTC), index=index, digests=digests)

    def _copy(self, source: UPath, target: str) -> dict[str, str]:
        remove_tree(self.folder / target)
        names = list_files(source)
        for name in names:
            write_atomically(self.folder / target / name, (source / name).read_bytes(), durable=True)
        return {f"{target}/{name}": file_digest(self.folder / target / name) for name in names}

    @contextmanager
    def _changing(self, prune: bool = False) -> Iterator[ReleaseList]:
        """The list, to change in place. With `prune`, the files that it no longer names are then deleted."""
        with self.home.lock(f"{self.brand}.shelf"):
            listing = self.listing()
            before = listing.model_copy(deep=True)
            yield listing
            for entry in listing.releases:
                entry.withdrawn &= entry.id != listing.current
            if listing != before:
                shelf = listing.model_dump_json(indent=1).encode()
                write_atomically(self.folder / "shelf.json", shelf, durable=True)
            if prune:
                self._prune(listing)

    def _prune(self, listing: ReleaseList) -> None:
        kept = {
            "bundles": {entry.id for entry in listing.releases},
            "indexes": {entry.index for entry in listing.releases if entry.index},
        }
        for kind, names in kept.items():
            for name in {path.partition("/")[0] for path in list_files(self.folder / kind)} - names:
                remove_tree(self.folder / kind / name)


def _below(prefix: str, digests: dict[str, str]) -> dict[str, str]:
    return {name: digest for name, digest in digests.items() if name.startswith(prefix)}
