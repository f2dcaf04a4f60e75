"""How a brand's run ended."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Problem:
    exit_code: int
    message: str
    transient: bool = False


@dataclass(frozen=True)
class Outcome:
    brand: str
    selected: list[str]  # the assets that were stale or missing
    problems: list[Problem]
    measured: bool  # the scorecard is that of today's files

    @property
    def exit_code(self) -> int:
        """As the command's: 0 done, 1 a gate failed, 2 bad input or settings, 3 the run failed."""
        return max((problem.exit_code for problem in self.problems), default=0)
