"""Ways of showing a report. Nothing here is public API."""
