"""Every error that bukva raises on purpose. Each message is one line."""

from errno import errorcode

from bukva.messages import Message, catalogue


class BukvaError(Exception):
    """The base of all of bukva's errors."""

    @property
    def message(self) -> str:
        """What it says, with its code: `bukva.messages.words` puts it into Russian."""
        return self.args[0] if self.args and isinstance(self.args[0], str) else super().__str__()


class InputError(BukvaError):
    """A file cannot be read or written."""

    def __init__(self, file: object, cause: object) -> None:
        self.file, self.cause = str(file), cause_of(cause)
        super().__init__(self.file, self.cause)

    @property
    def message(self) -> str:
        return Message("common.about_file", file=self.file, cause=self.cause)

    def __str__(self) -> str:
        return self.message


class UsageError(BukvaError, ValueError):
    """The call itself is wrong: an argument, a setting or their combination."""


class TrainingError(BukvaError):
    """Training did not give a usable model."""


def cause_of(error: object) -> str:
    """The message for a message, for an error that carries one, or for an error of the system or a library."""
    if isinstance(error, str):
        return error if isinstance(error, Message) else " ".join(error.split())
    if isinstance(error, BukvaError):
        return error.message
    if isinstance(error, Exception) and error.args and isinstance(error.args[0], Message):
        return error.args[0]
    detail = " ".join(str(getattr(error, "strerror", None) or error).split())
    if name := errorcode.get(getattr(error, "errno", None) or 0):
        known = name in catalogue("common")
        return Message(f"common.{name}") if known else Message("common.system", detail=detail, name=name)
    return Message("common.library", detail=detail)
