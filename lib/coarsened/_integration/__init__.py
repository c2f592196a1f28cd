"""Numerical integration of batches of densities. This package contains no statistics."""
