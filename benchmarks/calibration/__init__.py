"""Coverage and width of the intervals: `make calibration`."""
