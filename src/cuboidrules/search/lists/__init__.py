"""Searches for an ordered list. Start at `plan`."""
