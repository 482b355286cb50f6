"""The errors that callers are meant to catch."""


class UserError(ValueError):
    """A mistake that the user can mend. The text says what happened, with the real value, and what to do."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the work that called it."""
