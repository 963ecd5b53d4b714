"""Reads tables from the files that people save, and writes results back."""
