"""Reads what is not writing: boxes, bubbles and words that people mark, signatures and barcodes."""

from bukva.forms.marks.reading import MarkedFields

__all__ = ["MarkedFields"]
