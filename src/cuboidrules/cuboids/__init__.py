"""Cuboids, their metric, and merging them into clusters."""
