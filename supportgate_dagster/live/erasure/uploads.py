"""Takes a customer out of what was uploaded in the console."""

import shutil

from supportgate_dagster.home.brand import Brand
from supportgate_dagster.home.create import UPLOADS, incoming_folder
from supportgate_dagster.live.erasure.customer import Customer
from supportgate_dagster.storage.as_read import SUFFIX, read_as_read, write_as_read


def erase_uploads(brand: Brand, customer: Customer, apply: bool) -> int:
    """How many rows go. Uploads that nobody has confirmed yet go whole. Hold the lock of `editing`."""
    count = 0
    for path in sorted((brand.folder / UPLOADS).glob(f"*{SUFFIX}")):
        rows = read_as_read(path)
        is_theirs = rows.get("conversation_id", rows.get("id")).isin(customer.conversations)
        if "message_id" in rows:
            is_theirs |= rows.conversation_id.isna() & rows.message_id.isin(customer.tweets)
        count += int(is_theirs.sum())
        if apply and is_theirs.any():
            write_as_read(path, rows[~is_theirs])
    if apply and (incoming := incoming_folder(brand.home) / brand.name).exists():
        shutil.rmtree(incoming)
    return count
