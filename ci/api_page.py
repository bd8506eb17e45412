"""The same as `python -m ci.reference`."""

import runpy

runpy.run_module("reference", run_name="__main__")
