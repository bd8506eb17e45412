"""One file as the judge gets it: its text, its pictures, and a word on whatever is not shown."""

from skillprobe_runner.checks import NoText, file_kind, view_of
from skillprobe_schema import Context, Picture, Unmeasured

MAX_PICTURES = 20
BINARY = "[not shown: the file exists, and is binary]"


class FileContents:
    def __init__(self, context: Context) -> None:
        self.pictures: dict[str, Picture] = {}
        self.unshown: list[str] = []
        """A sentence for each thing that the judge cannot see."""
        self.has_text_only_documents = False
        self._context = context
        self._beside: dict[str, list[str]] = {}

    def of(self, path: str) -> str:
        """Raises `Unmeasured` for a document that cannot be read."""
        try:
            kind = file_kind(path, self._context.files.read_bytes(path))
        except Unmeasured as error:
            return self._unless_fatal(error)
        try:
            text = [] if kind == "picture" else [self._context.files.read(path)]
        except NoText:
            if kind != "pdf":
                return self.binary(path)
            text = []
        except Unmeasured as error:
            if kind != "other":
                raise
            return self._unless_fatal(error)
        return "\n".join([*text, *self.beside_text(path)])

    def beside_text(self, path: str) -> list[str]:
        """Add the file's pictures, and return the lines that point to them."""
        if path not in self._beside:
            data = self._context.files.read_bytes(path)
            kind = file_kind(path, data)
            self.has_text_only_documents |= kind == "document"
            self._beside[path] = self._add_pictures(path, data, kind) if kind in ("picture", "pdf") else []
        return self._beside[path]

    def binary(self, path: str) -> str:
        self.unshown.append(f"{path} is binary, and was not shown")
        return BINARY

    def withheld(self, why: str) -> str:
        self.unshown.append(f"not shown: {why}")
        return f"[not shown: {why}]"

    def _add_pictures(self, path: str, data: bytes, kind: str) -> list[str]:
        room, limit = MAX_PICTURES - len(self.pictures), f"a judge sees at most {MAX_PICTURES} pictures"
        if not room:
            return [self.withheld(f"how {path} looks, since {limit}")]
        try:
            view = view_of(path, data, room)
        except Unmeasured as error:
            if kind == "pdf":
                raise
            return [self._unless_fatal(error)]
        lines = []
        for page, picture in enumerate(view.pictures, 1):
            self.pictures[label := f"picture {len(self.pictures) + 1}"] = picture
            lines.append(f"[{f'page {page} is ' if kind == 'pdf' else ''}attached as {label}]")
        if view.total > len(view.pictures):
            pages = f"how {path} looks after page {len(view.pictures)} of {view.total}, since {limit}"
            lines.append(self.withheld(pages if kind == "pdf" else f"the frames of {path} after its first"))
        return lines

    def _unless_fatal(self, error: Unmeasured) -> str:
        """The criteria may not depend on a file that cannot be shown."""
        if error.fault.reason != "unsupported":
            raise error
        # The advice that follows is for checks with an `encoding` key.
        return self.withheld(error.fault.message.partition(". If it has")[0])
