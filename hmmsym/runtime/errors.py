"""The errors that hmmsym raises on purpose, and its one kind of warning."""


class HmmsymError(ValueError):
    """Base of every error that hmmsym raises about a request."""


class InputError(HmmsymError):
    """A model, file, expression or argument is malformed or ambiguous."""


class HypothesisError(HmmsymError):
    """The input is valid, but the method asked for does not apply to it."""


class LimitError(HmmsymError):
    """The request is past a stated limit on size or work."""


class Note(UserWarning):
    """Something was done to the input, or left undone, that the user should know of."""
