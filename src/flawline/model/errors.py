"""The one exception that users are meant to read."""


class InputError(ValueError):
    """The input could not be read, or the call was wrong. The message names the file or the setting."""
