"""The one exception that means "could not run"."""


class InputError(ValueError):
    """Input that mlverify cannot use. The message names the cause; the command line prints it and exits 2."""
