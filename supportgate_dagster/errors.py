"""The failures that reach a user as a message and an exit code, not as a traceback."""


class SupportgateError(Exception):
    """A run could not finish."""

    exit_code = 3


class InputError(SupportgateError):
    """A file, setting or argument is wrong. The message names the file, the row or key, and the fix."""

    exit_code = 2


class GateError(SupportgateError):
    """A release was refused."""

    exit_code = 1


class ModelError(SupportgateError):
    """A model gave no usable answer to one prompt. That message goes to a person; the run goes on."""


class ModelUnavailableError(SupportgateError):
    """A model cannot answer at all: it is down, out of quota, or missing from a replayed cache.

    A run stops, since scoring the failures would measure the outage. Live triage escalates instead.
    """
