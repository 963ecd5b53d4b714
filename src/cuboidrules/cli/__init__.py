"""The `cuboidrules` command. It uses only what the package offers to any program."""
