"""Reports for GitHub Actions. Nothing here is public API."""
