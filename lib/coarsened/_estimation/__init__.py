"""Stage 2: reduce a `Sample` to an `Estimate`, and two estimates to that of their contrast."""
