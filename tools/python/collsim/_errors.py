"""What the package raises and warns of."""


class InputError(ValueError):
    """Something that you must correct. The message is the one that `sim` prints."""

    __module__ = "collsim"


class ResultWarning(UserWarning):
    """Something that you should know about a result, such as a setting that has no effect."""

    __module__ = "collsim"
