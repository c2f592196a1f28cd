"""Stage 1: validate the arguments of a public call, and convert them to a `Sample`."""
