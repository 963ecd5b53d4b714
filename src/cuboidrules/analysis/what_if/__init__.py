"""The nearest row that gets another class."""
