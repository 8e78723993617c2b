"""The one exception that users are meant to read."""


class InputError(ValueError):
    """The input could not be read, or the call was wrong. The message names the file or the setting."""


def needs_extra(what: str, extra: str) -> InputError:
    return InputError(f"{what} needs the '{extra}' extra. In the checkout: pip install \".[{extra}]\"")
