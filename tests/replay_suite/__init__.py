"""Conversations like real ones, on which `nox -s replay` counts replay's false reds and false greens.

They were written to show kinds of failure, so their counts are not field rates.
"""
