"""The desks, by the `kind` that names them in `[desk]`."""

from collections.abc import Callable
from contextlib import closing

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.settings.desk import DeskSettings
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.live.desk.chatwoot import Chatwoot
from supportgate_dagster.live.desk.mailbox import Mailbox
from supportgate_dagster.live.desk.seam import Desk
from supportgate_dagster.live.desk.stored_secret import stored_secret
from supportgate_dagster.live.desk.zendesk import Zendesk

DESKS: dict[str, Callable[[Brand, DeskSettings], Desk]] = {
    "mailbox": lambda brand, desk: Mailbox(desk, brand.desk_folder, brand.settings.history.addresses),
    "zendesk": lambda _, desk: Zendesk(desk),
    "chatwoot": lambda _, desk: Chatwoot(desk),
}
SENDS = {
    False: "set to draft only",
    "earned": "set to send what is earned",
    True: "set to send all that the rules pass",
}


def settings_of(brand: Brand) -> DeskSettings:
    """With the secret that the console has stored for this desk, if it has."""
    if (desk := brand.settings.desk) is None:
        raise InputError(
            f"{brand.name} has no desk. Add [desk] to {brand.folder / 'brand.toml'}, "
            "or connect one on the console's Live page."
        )
    return desk.with_secret(stored_secret(brand, desk))


def open_desk(brand: Brand) -> Desk:
    settings = settings_of(brand)
    return DESKS[settings.kind](brand, settings)


def check_desk(brand: Brand) -> str:
    with closing(open_desk(brand)) as desk:
        return f"{desk.check()}; {SENDS[settings_of(brand).auto_send]}"
