"""Adding a brand, or more files to one: begin an upload, send its files, have them read, and keep them."""

from typing import Annotated, Any

import anyio
from fastapi import APIRouter, Depends, HTTPException, Request
from pydantic import Field

from supportgate_dagster.app.console.access import UPLOADS_PATH
from supportgate_dagster.app.console.context import TheService
from supportgate_dagster.app.console.schemas import Body, Text
from supportgate_dagster.app.project.uploading import Kind, Upload, check_size
from supportgate_dagster.core.settings.systems import SystemName

router = APIRouter(prefix=UPLOADS_PATH)


class Begin(Body):
    brand: Text
    is_new: bool
    size: int = 0  # in bytes, so that too much is refused before it is sent


class Reading(Body):
    sitemap: Annotated[str, Field(pattern=r"^https?://\S+$", max_length=2000)] | None = None
    bot: SystemName = "bot"
    # These are the keys of `[history]`.
    columns: dict[Text, Text] = Field(default_factory=dict)
    roles: dict[Text, Text] = Field(default_factory=dict)
    addresses: list[Text] = Field(default_factory=list)
    ignore_columns: list[Text] = Field(default_factory=list)
    account: Text | None = None
    date_format: Text | None = None


def _upload(upload: str, service: TheService) -> Upload:
    found = service.uploads.get(upload)
    if found is None or not found.folder.is_dir():
        raise HTTPException(404, "That upload is no longer here. Choose the files again.")
    return found


TheUpload = Annotated[Upload, Depends(_upload)]


@router.post("")
def begin(body: Begin, service: TheService) -> dict[str, str]:
    check_size(body.size)
    upload = Upload(service.home, body.brand, body.is_new)
    service.uploads[upload.id] = upload
    service.runs.prepare()
    return {"id": upload.id}


@router.put("/{upload}/{kind}")
async def receive(given: TheUpload, kind: Kind, name: str, request: Request) -> dict[str, str]:
    """The body is the file. Half of one must not be read as if it were all, so a failure ends the upload."""
    try:
        async with await anyio.open_file(given.place(kind, name), "xb") as file:
            async for chunk in request.stream():
                given.grow(len(chunk))
                await file.write(chunk)
    except Exception:
        given.discard()
        raise
    return {}


@router.post("/{upload}/read")
def read(given: TheUpload, body: Reading) -> dict[str, Any]:
    options = body.model_dump(exclude={"sitemap", "bot"}, exclude_defaults=True)
    try:
        return given.read(body.sitemap, body.bot, options)
    except Exception:
        given.discard()
        raise


@router.post("/{upload}/keep")
def keep(given: TheUpload, service: TheService) -> dict[str, str]:
    given.keep()
    del service.uploads[given.id]
    service.automatic.after_upload(given.brand)
    return {}


@router.delete("/{upload}")
def discard(given: TheUpload, service: TheService) -> dict[str, str]:
    given.discard()
    del service.uploads[given.id]
    return {}
