"""Reads the current release for the gates. It is no input of theirs, so a new release makes nothing stale."""

from supportgate_dagster.core.errors import InputError, SupportgateError
from supportgate_dagster.evaluation.gates.gate import Released
from supportgate_dagster.release.registry import Releases


def read_released(releases: Releases) -> Released:
    exchanges = None
    try:
        if (bundle := releases.current()) is None:
            return Released()
        exchanges = bundle.facts.get("exchanges")
        return Released(bundle.table("predictions"), exchanges)
    except InputError:
        raise  # written by a newer version, and so not ours to replace
    except (SupportgateError, OSError, ValueError, KeyError):
        return Released(exchanges=exchanges, damaged=True)
