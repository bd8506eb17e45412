"""`skills/<name>/tests/*.yml`: one prompt, and sentences that a judge holds the reply to."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta

from skillprobe_formats.criteria import other_criteria, other_criteria_keys
from skillprobe_formats.reading import ForeignEntry, Reader, keys_of, without
from skillprobe_formats.subjects import skill_of_file
from skillprobe_runner.checks import Text
from skillprobe_runner.collect import YAML, Prompt, has_key
from skillprobe_schema import Document, LoadContext, Loader, Scenario


class Case(ForeignEntry):
    prompt: Prompt
    expectations: Annotated[tuple[Prompt, ...], Meta(min_length=1)]
    tags: tuple[Text, ...] = ()
    context: str = ""


class ExpectationsLoader(Loader):
    format = "expectations"

    def resembles(self, path: Path, text: str) -> bool:
        return has_key(text, in_yaml="expectations")

    def recognises(self, document: Document) -> bool:
        keys, path = keys_of(document.root), document.path
        if path.suffix.lower() not in YAML or "assert" in keys:
            return False
        # The original skips a file that lacks one of the two keys. Here that is an error, so it must be claimed.
        is_in_place = path.parent.name == "tests" and (path.parent.parent / "SKILL.md").is_file()
        lacks_expectations = "prompt" in keys and all(
            key.startswith(("prompt", "tags", "context", "ex")) for key in keys
        )
        return {"prompt", "expectations"} <= keys or (is_in_place and ("expectations" in keys or lacks_expectations))

    def load(self, document: Document, context: LoadContext) -> list[Scenario]:
        reader = Reader(document, context)
        root = document.root
        # Without `expectations`, a key like it is a slip.
        further = [*other_criteria_keys(root), *(keys_of(root) & {"assertions"})]
        others = further if root.get("expectations") else []
        case, skill = reader.entry(without(root, others), Case, "the test"), skill_of_file(reader, None)
        if not case or not skill:
            return []
        criteria = (*case.expectations, *other_criteria(reader, root, others))
        scenario = Scenario(
            name=document.path.stem,
            source=document.path,
            line=document.root.line,
            format=self.format,
            tags=case.tags,
            skill=skill,
            prompt=f"{case.prompt}\n\n{case.context}" if case.context else case.prompt,
            checks=tuple(reader.judge(document.root, criteria=criteria, sees=("response",))),
            defaults={"agent": ("api",)},
        )
        return reader.all_or_none([scenario])
