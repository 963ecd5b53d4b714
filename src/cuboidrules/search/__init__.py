"""Cuts merged clusters down to a short ordered list of rules."""
