"""The password or token of a desk that was connected in the console.

secrets/<brand>.json    readable by the home's owner alone, in a folder that hides itself from git
"""

from pathlib import Path

from pydantic import BaseModel

from supportgate_dagster.core.settings.desk import DeskSettings
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.storage.files import read_json, write_json


class StoredSecret(BaseModel):
    given_to: str
    secret: str


def secret_file(brand: Brand) -> Path:
    return brand.home.root / "secrets" / f"{brand.name}.json"


def store_secret(brand: Brand, settings: DeskSettings) -> None:
    path = secret_file(brand)
    path.parent.mkdir(exist_ok=True)
    path.parent.chmod(0o700)
    (path.parent / ".gitignore").write_text("*\n", encoding="utf-8")  # a home need not have one of its own
    write_json(path, StoredSecret(given_to=_recipients(settings), secret=settings.secret), durable=True)
    path.chmod(0o600)


def stored_secret(brand: Brand, settings: DeskSettings) -> str | None:
    """Only for the servers that it was typed in for, so an edit of brand.toml cannot send it elsewhere."""
    stored = read_json(secret_file(brand), StoredSecret)
    return stored.secret if stored and stored.given_to == _recipients(settings) else None


def _recipients(settings: DeskSettings) -> str:
    return f"{settings.url} {settings.smtp_url} {settings.token_url} {settings.login} {settings.client_id}"
