"""Prepares training rows for the learners: canonical order, samples, bins and bitsets."""
