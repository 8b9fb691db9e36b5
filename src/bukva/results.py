"""What reading returns."""

from dataclasses import dataclass
from typing import Any

from bukva.tables import Table

Box = tuple[int, int, int, int]  # x, y, width, height, in pixels of the picture as a viewer shows it


@dataclass(frozen=True, slots=True)
class Alternative:
    """A less likely reading of a character."""

    text: str
    confidence: float


@dataclass(frozen=True, slots=True)
class Character:
    """One character, where it is and what else it may be."""

    text: str
    confidence: float
    doubtful: bool
    box: Box
    alternatives: tuple[Alternative, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "confidence": round(float(self.confidence), 4),
            "doubtful": bool(self.doubtful),
            "box": [int(number) for number in self.box],
            "alternatives": [
                {"text": other.text, "confidence": round(float(other.confidence), 4)}
                for other in self.alternatives
            ],
        }


@dataclass(frozen=True, slots=True)
class Reading:
    """The text of one picture or page: the best guess even when `doubtful`, and "" for a blank."""

    text: str
    confidence: float
    doubtful: bool
    characters: tuple[Character, ...]
    file: str = ""
    page: int = 1
    layout: str = "glyph"
    tables: tuple[Table, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """The object that `bukva read --format json` prints."""
        return {
            "file": self.file,
            "page": self.page,
            "text": self.text,
            "confidence": round(float(self.confidence), 4),
            "doubtful": bool(self.doubtful),
            "characters": [character.to_dict() for character in self.characters],
            **({"tables": [table.to_dict() for table in self.tables]} if self.tables else {}),
        }
