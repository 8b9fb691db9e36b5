"""Every error that bukva raises on purpose. Each message is one line."""


class BukvaError(Exception):
    """The base of all of bukva's errors."""


class InputError(BukvaError):
    """A file cannot be read or written."""

    def __init__(self, file: object, cause: object) -> None:
        self.file = str(file)
        self.cause = " ".join(str(getattr(cause, "strerror", None) or cause).split())
        super().__init__(self.file, self.cause)

    def __str__(self) -> str:
        return f"{self.file}: {self.cause}"


class UsageError(BukvaError, ValueError):
    """The call itself is wrong: an argument, a setting or their combination."""


class TrainingError(BukvaError):
    """Training did not give a usable model."""
