"""An assertion against the trial's own recording."""

from typing import Annotated

from msgspec import Meta

from skillprobe_schema import Check, Context, PathPattern, Unmeasured, Verdict, paths


class FilesAsRecorded(Check, frozen=True):
    """The trial wrote these files, and no edit of the skill has changed them since it was recorded. Live and scripted
    runs skip this check.
    """

    type = "files_as_recorded"
    shorthand = "paths"
    paths: Annotated[tuple[PathPattern, ...], Meta(min_length=1)]
    """Paths or globs."""

    def evaluate(self, context: Context) -> Verdict:
        if context.file_drift is None:
            message = "there is no recording with digests of files. --mode refresh makes one."
            raise Unmeasured("cassette_stale", message)
        expected = f"{', '.join(self.paths)} as recorded"
        named = [item for item in context.file_drift if any(paths.covers(prefix, item.path) for prefix in self.paths)]
        if edited := [item for item in named if item.cause == "edit"]:
            return Verdict(False, expected, "\n".join(f"{item.path} differs:\n{item.detail}" for item in edited))
        for item in (item for item in named if item.cause == "unknown"):
            raise Unmeasured("cassette_stale", f"{item.path} differs from the recording, and {item.detail}")
        for prefix in self.paths:
            if not any(paths.covers(prefix, change.path) for change in context.changes):
                return Verdict(False, expected, f"the trial did not write {prefix}")
        notes = tuple(f"{item.path} differs from the recording, but the skill is not the cause" for item in named)
        return Verdict(True, expected, notes=notes)
