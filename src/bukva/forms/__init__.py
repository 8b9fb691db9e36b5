"""A template and scans into checked records; the batch store."""
