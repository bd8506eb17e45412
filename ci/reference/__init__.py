"""The pages of docs/ that are generated from the source: `python -m ci.reference` writes them."""

from . import api, commands, keys, report

PAGES = {"cli.md": commands.render, "keys.md": keys.render, "report.md": report.render, "api.md": api.render}
