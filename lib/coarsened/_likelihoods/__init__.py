"""Stage 3: the likelihood of θ given an `Estimate`, with its posterior if that has a closed form.

The paper's own model is in `power_variance`.
"""
