"""Proposes rules: by merging rows into cuboids and shortening those, and by splitting."""
