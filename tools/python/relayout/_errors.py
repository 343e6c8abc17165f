"""The exceptions, whose messages are those of the compiler and of the compiled model."""


class Error(RuntimeError):
    """Anything that Relayout refuses, or that fails within it."""


class CompileError(Error):
    """A model, or options, that the compiler refuses."""


class InputError(Error, ValueError):
    """Names, types or shapes that the model does not take."""
