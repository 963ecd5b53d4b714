"""Puts results on disk, for the command line and for the views alike."""
