"""The gates that a release must pass. To add one, write a function under `@gate` in one of these modules."""

from supportgate_dagster.evaluation.gates import data, quality, regression, systems, trust
from supportgate_dagster.evaluation.gates.gate import Gate

_DECLARED = [each for module in (data, quality, regression, trust, systems) for each in vars(module).values()]
GATES = sorted((each for each in _DECLARED if isinstance(each, Gate)), key=lambda gate: not gate.blocking)
