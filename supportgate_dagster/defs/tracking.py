"""What Dagster cannot see of an asset: the files and settings that it reads, and the brands it is for."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from supportgate_dagster.home.brand import Brand
from supportgate_dagster.storage.build import Manifest

LOCKED_TAG = ".dagster/supportgate_lock"  # on a run that holds its brand's lock and builds all that is stale

Source = Callable[[Brand], Any]
Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class tracked:
    """Goes below `@dg.asset`, on an asset that depends on more than its parents."""

    # Parsed settings and file digests. A source's name is the cause that `status` gives when it changes.
    sources: Mapping[str, Source] = field(default_factory=dict)
    applies: Callable[[Brand], bool] | None = None
    needs_fresh_parents: bool = False  # for one that publishes a verdict; it may then read all its ancestors
    incremental: bool = False  # it may read its own last output, if that is whole and the code is the same
    damage: Callable[[Brand, Manifest], str | None] | None = None  # inspects files outside the build folder
    shown_below: str | None = None  # a part that `show` prints with the main rows

    def __call__(self, function: Function) -> Function:
        vars(function)["tracked"] = self
        return function
