"""Run time and memory, beside the alternatives: `make bench`."""
