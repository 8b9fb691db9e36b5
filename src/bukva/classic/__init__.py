"""The FoxPro letter and weight tables."""
