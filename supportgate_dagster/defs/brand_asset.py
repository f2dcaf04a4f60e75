"""How an asset is declared: its parents, the settings that it reads, and the brands that it applies to."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from inspect import cleandoc
from typing import TYPE_CHECKING, Any

from supportgate_dagster.home.brand import Brand
from supportgate_dagster.store.build import Build, Manifest, Output

if TYPE_CHECKING:
    from supportgate_dagster.models.roles import Models

Source = Callable[[Brand], Any]
Damage = Callable[[Brand, Manifest], str | None]


@dataclass(frozen=True)
class Step:
    """What an asset's function is given."""

    brand: Brand
    build: Build  # the declared parents, and nothing else
    version: str  # the data version of what is being built

    @cached_property
    def models(self) -> "Models":
        from supportgate_dagster.models.roles import Models

        return Models(self.brand.settings.models, self.brand.home.cache)


@dataclass(frozen=True)
class BrandAsset:
    name: str
    description: str
    compute: Callable[[Step], Output]
    deps: Sequence[str]
    sources: Mapping[str, Source]
    applies: Callable[[Brand], bool]
    code_version: str
    heavy: bool
    damage: Damage | None
    shown_below: str | None

    @property
    def group(self) -> str:
        return self.compute.__module__.rpartition(".")[2]


def brand_asset(
    *,
    code_version: str,
    deps: Sequence[str] = (),
    sources: Mapping[str, Source] | None = None,
    applies: Callable[[Brand], bool] = lambda _brand: True,
    heavy: bool = False,
    damage: Damage | None = None,
    shown_below: str | None = None,
) -> Callable[[Callable[[Step], Output]], BrandAsset]:
    """Declare an asset, named after its function and described by its docstring.

    `sources` are the parsed settings and file digests that the result depends on; a source's name is the
    cause that `status` gives when it changes. Raise `code_version` when the same inputs would give another
    result. `heavy` steps call models, and on a fleet have a queue of their own. `damage` inspects what an
    asset keeps outside its build folder. `shown_below` names a part that `show` prints with the main rows.
    Import the logic inside the function, so that a run loads only the libraries of the steps that it takes.
    """

    def declare(compute: Callable[[Step], Output]) -> BrandAsset:
        name, about = compute.__name__, cleandoc(compute.__doc__ or "")
        return BrandAsset(
            name, about, compute, deps, sources or {}, applies, code_version, heavy, damage, shown_below
        )

    return declare
