"""Errors that are the user's to fix. The commands print them without a traceback."""


class UserError(ValueError):
    """Bad input. The message names the file or option, and the cause."""


class NotCalibratedError(UserError):
    """A verdict was asked of a model that has no thresholds, or cannot be given any."""


class NotFittedError(RuntimeError):
    """A scorer was used before ``fit``."""
