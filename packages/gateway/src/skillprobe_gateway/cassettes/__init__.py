"""Recordings of a trial: their format, how they are made, and how they are played back."""
