"""Comparisons of the paper's published numbers with their recomputed values."""
