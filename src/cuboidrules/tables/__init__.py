"""Turns the tables that users bring into typed columns, once."""
