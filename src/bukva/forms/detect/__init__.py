"""Drafts a template from a form that already exists: its blank, or copies that are filled in."""
