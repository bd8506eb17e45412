"""`skillprobe improve`: search for a better text on some cases, and let the others alone decide."""
