"""How an option is declared. One declaration gives its flag, its config key and its part of the JSON Schema."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from msgspec import Meta, Struct, structs

from skillprobe_schema.problems import InputError

if TYPE_CHECKING:
    from skillprobe_schema.settings import Settings

Scope = Literal["trial", "execution", "variants", "selection", "gate", "output", "storage"]
"""What an option bears on, which decides the commands that take it.

- `trial`: a trial's result, so that `--resume` runs a trial again if the option has changed.
- `execution`: how scenarios become trials and how those are run, but not the result of any one.
- `variants`: further trials, to compare the planned ones with.
- `selection`: which scenarios and trials are run.
- `gate`: the exit code, once the scenarios are decided.
- `output`: how results are shown.
- `storage`: what is kept in the project.

`run`, `mutate` and `improve` take the flags of every scope, though `mutate` ignores `variants`, and leaves `output` at
its default for the unmutated run. pytest takes `trial` and `execution`, `merge` takes `gate` and `output`, and `report`
takes `output`.
"""

EVERYDAY = "Everyday"
SCOPE_GROUPS: dict[Scope, str] = {
    "selection": "Choosing tests",
    "trial": "Trials",
    "execution": "Trials",
    "variants": "Comparisons",
    "gate": "Passing and failing",
    "output": "Output",
    "storage": "Output",
}
MAIN_GROUPS = (EVERYDAY, *SCOPE_GROUPS.values())
"""The headings that `--help` lists first, in order."""


def option(
    description: str,
    metavar: str | None = None,
    *,
    scope: Scope,
    group: str | None = None,
    is_path: bool = False,
    negatable: bool = False,
) -> Meta:
    """Describe a field of an `Options` class, as in `Annotated[int, option("Tries.", "N", scope="trial")]`.

    `group` is the heading that `--help` lists the flag under; by default, that of its scope.
    With `is_path`, a value is made absolute: from the current folder for a flag, from the config's folder for a key.
    With `negatable`, a boolean also gets a `--no-` flag.
    """
    shown = {"help": description, "metavar": metavar, "group": group or SCOPE_GROUPS.get(scope)}
    details = {**shown, "scope": scope, "is_path": is_path, "negatable": negatable}
    return Meta(description=description, extra={"option": details})


class Options(Struct, frozen=True):
    """A plugin's options. Each field has a default, and is described with `option`."""

    @classmethod
    def of(cls, settings: "Settings") -> Self:
        """Return the values that these options have in a run or a trial."""
        values = settings.values()
        try:
            return cls(**{name: values[name] for name in cls.__struct_fields__ if name in values})
        except ValueError as error:  # From the class's own `__post_init__`.
            raise InputError(str(error)) from None


class Option(Struct, frozen=True, kw_only=True):
    """One declared option."""

    name: str
    annotation: Any
    default: Any
    plugin: str
    help: str
    metavar: str | None
    scope: Scope
    group: str
    is_path: bool
    negatable: bool

    def with_paths(self, value: Any, resolve: Callable[[str], Path]) -> Any:
        """Return the value with its path or paths resolved, if this option takes paths."""
        if not (self.is_path and value):
            return value
        return str(resolve(value)) if isinstance(value, str) else type(value)(str(resolve(item)) for item in value)


def declared_options(holder: type[Struct], plugin: str) -> dict[str, Option]:
    """Return those fields of a class that are described with `option`, by name."""
    defaults = structs.asdict(holder())
    return {
        field.name: Option(
            name=field.name, annotation=field.type, default=defaults[field.name], plugin=plugin, **meta.extra["option"]
        )
        for field in structs.fields(holder)
        for meta in getattr(field.type, "__metadata__", ())
        if isinstance(meta, Meta) and meta.extra and "option" in meta.extra
    }
