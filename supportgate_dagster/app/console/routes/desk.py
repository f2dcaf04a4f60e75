"""The routes for the desk: what it has done, connecting it, switching its sending, and its webhooks."""

from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import Field, SecretStr, StringConstraints, ValidationError

from supportgate_dagster.agent.rules import RULES
from supportgate_dagster.app.console.access import needs
from supportgate_dagster.app.console.context import TheBrand, TheService
from supportgate_dagster.app.console.schemas import Body, Name
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.settings.desk import DeskSettings
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.live.desk import connecting, evidence, webhooks
from supportgate_dagster.live.desk.hosting import is_hosted
from supportgate_dagster.live.desk.kinds import SENDS
from supportgate_dagster.live.desk.ledger import Ledger
from supportgate_dagster.live.desk.seam import HOLDS
from supportgate_dagster.systems.answers import AGENT
from supportgate_dagster.trials.permit import spot_record
from supportgate_dagster.trials.standing import read_standing

router = APIRouter(prefix="/desk")
webhook_router = APIRouter(tags=["Desk"])

Typed = Annotated[str, StringConstraints(strip_whitespace=True, max_length=500)]
# What the form calls the keys that an error may name.
FIELDS = {
    "url": "the address of the desk",
    "smtp_url": "the outgoing server",
    "token_url": "the token address",
    "client_id": "the client ID",
    "address": "the mailbox's address",
    "account": "the account number",
    "user": "the admin's email address",
}


class Login(Body):
    """It always brings its own secret, so a stored one is never sent to an address that was just typed."""

    kind: Literal["mailbox", "zendesk", "chatwoot"]
    url: Typed
    secret: SecretStr = Field(max_length=4000)
    user: Typed | None = None
    client_id: Typed | None = None
    token_url: Typed | None = None
    address: Typed | None = None
    smtp_url: Typed | None = None
    account: int | None = None
    inbox: int | None = None

    def settings(self, brand: Brand) -> DeskSettings:
        login = {key: value for key in connecting.LOGIN_KEYS if (value := getattr(self, key))}
        secret = self.secret.get_secret_value().strip()
        if not (secret and secret.isascii() and secret.isprintable()):
            raise InputError(
                "Paste the password or token again: it is empty, or has a character that no desk takes."
            )
        try:
            return connecting.settings_with_login(brand, login, secret)
        except ValidationError as error:
            words = error.errors()[0]["msg"].removeprefix("Value error, ").split()
            raise InputError(
                f"Check the form: {' '.join(FIELDS.get(word, word) for word in words)}."
            ) from None


class Connection(Login):
    by: Name


class Signed(Body):
    by: Name


class Sending(Signed):
    on: bool


@router.get("")
def desk(brand: TheBrand) -> dict[str, Any]:
    if (settings := brand.settings.desk) is None:
        return {"desk": None}
    ledger, now = Ledger(brand.desk_folder), datetime.now(UTC)
    entries, progress = evidence.entry_table(brand), ledger.progress("live", settings.identity)
    reasons = {rule.name: rule.description for rule in RULES} | HOLDS
    patience = timedelta(seconds=3 * settings.poll_seconds + 60)
    return {
        "desk": f"{settings.kind.capitalize()}: {SENDS[settings.auto_send]}",
        "login": settings.model_dump(include=set(connecting.LOGIN_KEYS)),
        "auto_send": settings.auto_send,
        "is_hosted": is_hosted(brand),
        "last_round": progress.at,
        "is_running": progress.at is not None and now - progress.at < patience,
        "error": progress.error,
        "last_pull": ledger.progress("pull").at,
        "period": evidence.PERIOD.days,
        "days": evidence.volume_by_day(entries),
        "held": [
            {"rule": rule, "messages": int(count), "reason": reasons.get(rule, "")}
            for rule, count in entries.rule.value_counts().items()
        ],
        "by_intent": evidence.unchanged_by(entries, "intent"),
        "by_answer": evidence.unchanged_by(entries, "answer_id"),
        "spot_checks": _spot_checks(brand),
    }


@router.post("/test", dependencies=[needs("admin")])
def try_login(body: Login, brand: TheBrand) -> dict[str, str]:
    return {"found": connecting.try_login(brand, body.settings(brand))}


@router.post("/connect", dependencies=[needs("admin")])
def connect(body: Connection, brand: TheBrand) -> dict[str, str]:
    return {"found": connecting.connect(brand, body.settings(brand), body.by)}


@router.post("/disconnect", dependencies=[needs("admin")])
def disconnect(body: Signed, brand: TheBrand) -> dict[str, None]:
    connecting.disconnect(brand, body.by)
    return {"desk": None}


@router.post("/sending", dependencies=[needs("admin")])
def switch_sending(body: Sending, brand: TheBrand) -> dict[str, bool]:
    connecting.switch_sending(brand, body.on, body.by)
    return {"on": body.on}


@webhook_router.post("/webhooks/{brand}", status_code=204)
async def webhook(brand: str, request: Request, service: TheService) -> None:
    """Has the desk read a conversation at once. It takes the help desk's signature, and no token."""
    body = await request.body()
    try:
        is_signed = await run_in_threadpool(
            webhooks.receive, service.home.brand(brand), request.headers, body
        )
    except InputError:  # a stranger learns nothing of the brands
        is_signed = False
    if not is_signed:
        raise HTTPException(401, "The signature is missing, wrong or too old.")


def _spot_checks(brand: Brand) -> dict[str, Any]:
    """Those of the sample that had the last one drawn."""
    standing = read_standing(brand)
    own = [check for check in standing.checks if check.system == AGENT]
    checks = standing.checks_of(AGENT, own[-1].sample) if own else []
    found = spot_record(checks, standing.reviews, standing.limit, standing.now)
    return asdict(found) | {
        "limit": standing.limit,
        "lapses_at": found.lapses_at if own and own[-1].sample else None,
    }
