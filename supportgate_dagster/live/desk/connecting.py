"""Connects a desk, switches its sending, and disconnects it. Each is recorded with who did it."""

from contextlib import closing
from typing import Any

import tomlkit

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.settings.brand import BrandSettings
from supportgate_dagster.core.settings.desk import DeskSettings
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.home.editing import editing, save_policy, toml_document, version_of
from supportgate_dagster.live.desk.kinds import DESKS, settings_of
from supportgate_dagster.live.desk.seam import DeniedError, DeskError
from supportgate_dagster.live.desk.stored_secret import secret_file, store_secret
from supportgate_dagster.live.release.changes import record_change

# The keys that say which desk it is and how to log in. The others, such as its limits, outlast a new login.
LOGIN_KEYS = ("kind", "url", "user", "client_id", "token_url", "address", "smtp_url", "account", "inbox")


def settings_with_login(brand: Brand, login: dict[str, Any], secret: str) -> DeskSettings:
    """Another desk than the present one starts with drafts only."""
    present = brand.settings.desk
    kept = present.model_dump(exclude={*LOGIN_KEYS, "google_key_file"}, exclude_unset=True) if present else {}
    if present and present.identity != DeskSettings(**login).identity:
        kept = {key: value for key, value in kept.items() if key not in ("auto_send", "folders")}
    return DeskSettings(**kept, **login).with_secret(secret)


def try_login(brand: Brand, settings: DeskSettings) -> str:
    """Logs in, changes nothing, and says what it found."""
    try:
        with closing(DESKS[settings.kind](brand, settings)) as desk:
            return desk.check()
    except DeniedError:
        raise InputError(
            "The desk was reached, and refused the login. Check the password or token, and whose it is."
        ) from None
    except DeskError as error:  # a server's own words may quote what it was sent
        raise InputError(f"The login failed. {str(error).replace(settings.secret, '…')}") from None
    except (KeyError, TypeError, UnicodeError):
        raise InputError(
            f"{settings.url} does not answer as {settings.kind.capitalize()} does. Check the address."
        ) from None


def connect(brand: Brand, settings: DeskSettings, by: str) -> str:
    """Nothing is saved unless the login works."""
    found, wanted = try_login(brand, settings), settings.model_dump(exclude_unset=True, exclude_none=True)
    with editing(brand) as fresh, toml_document(fresh, "brand.toml", BrandSettings) as document:
        table = document.setdefault("desk", tomlkit.table())
        for key in set(table) - set(wanted):
            del table[key]
        table.update({key: value for key, value in wanted.items() if table.get(key) != value})
        store_secret(fresh, settings)
    record_change(brand, "connect", by, settings.url)
    return found


def disconnect(brand: Brand, by: str) -> None:
    with editing(brand) as fresh, toml_document(fresh, "brand.toml", BrandSettings) as document:
        url = settings_of(fresh).url
        del document["desk"]
    secret_file(brand).unlink(missing_ok=True)
    record_change(brand, "disconnect", by, url)


def switch_sending(brand: Brand, is_on: bool, by: str) -> None:
    """On is always "earned", so that the desk sends only what a go covers. It also ends shadow mode."""
    with editing(brand) as fresh, toml_document(fresh, "brand.toml", BrandSettings) as document:
        settings = settings_of(fresh)
        if is_on and settings.kind == "mailbox" and not settings.smtp_url:
            raise InputError("This mailbox has no server for outgoing mail. Connect it again, with one.")
        document["desk"]["auto_send"] = "earned" if is_on else False
    record_change(brand, "sending_on" if is_on else "sending_off", by)
    if is_on and (policy := brand.thresholds.policy).auto_send is False:
        save_policy(brand, policy.model_copy(update={"auto_send": "earned"}), version_of(policy))
