"""Stage 4: select each batch element's likelihood, and combine it with the prior."""
