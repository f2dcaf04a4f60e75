"""A Celery worker that takes Dagster's steps, and the executor that sends them to it."""

import os
import warnings
from collections.abc import Sequence

import dagster as dg

from supportgate_dagster.core.settings.fleet import REDIS_URL, FleetSettings
from supportgate_dagster.defs.internals import celery_app, celery_executor
from supportgate_dagster.defs.queues import celery_settings

# dagster-celery declares its task anew for each step that it sends.
warnings.filterwarnings("ignore", message="Task name 'execute_plan' is already registered")


def fleet_executor(fleet: FleetSettings) -> dg.ExecutorDefinition:
    redis = {"env": REDIS_URL}
    config = {"broker": redis, "backend": redis, "config_source": celery_settings(fleet)}
    return celery_executor().configured(config)


def run_worker(fleet: FleetSettings, name: str, queues: Sequence[str], slots: int) -> None:
    redis = os.environ[REDIS_URL]
    app = celery_app(redis, celery_settings(fleet))
    options = {"hostname": name, "queues": ",".join(queues), "concurrency": slots, "loglevel": "WARNING"}
    app.worker_main(["worker", *(f"--{option}={value}" for option, value in options.items())])
