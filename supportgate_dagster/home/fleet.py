"""The keys of a home's `fleet.toml`, whose presence moves storage to S3 and steps to Celery workers."""

import os

from pydantic import Field

from supportgate_dagster.errors import InputError
from supportgate_dagster.home.toml_file import Section


class StorageSettings(Section):
    url: str = Field(pattern=r"^s3://[^/]+")
    endpoint: str = Field(pattern=r"^https?://")
    region: str = "us-east-1"


class FleetSettings(Section):
    storage: StorageSettings


def secret(variable: str) -> str:
    """Keys and connection strings come from the environment, so that no file holds them."""
    if not (value := os.environ.get(variable)):
        raise InputError(f"fleet.toml needs the environment variable {variable}. Set it, or remove the file.")
    return value
