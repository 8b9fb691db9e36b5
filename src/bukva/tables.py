"""What reading returns for a ruled table."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Cell:
    """One place in a table. A merged cell stands at its top left; the places it covers are empty, with no span."""

    text: str
    confidence: float
    doubtful: bool
    box: tuple[int, int, int, int]  # x, y, width, height in the picture
    rows: int = 1
    columns: int = 1

    def to_dict(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "confidence": round(float(self.confidence), 4),
            "doubtful": bool(self.doubtful),
            "box": [int(number) for number in self.box],
            "rows": self.rows,
            "columns": self.columns,
        }


@dataclass(frozen=True, slots=True)
class Table:
    """Rows of equal length, of which the first `headings` name the columns."""

    rows: tuple[tuple[Cell, ...], ...]
    box: tuple[int, int, int, int] = (0, 0, 0, 0)
    headings: int = 0

    @property
    def text(self) -> str:
        """With a newline between rows and a tab between cells."""
        return "\n".join("\t".join(cell.text for cell in row) for row in self.rows)

    @property
    def doubtful(self) -> bool:
        return any(cell.doubtful for row in self.rows for cell in row)

    def to_dict(self) -> dict[str, Any]:
        rows = [[cell.to_dict() for cell in row] for row in self.rows]
        return {"rows": rows, "box": [int(number) for number in self.box], "headings": self.headings}
