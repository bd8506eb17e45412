"""What a struct's fields mean, for editors and for the reference. It is read from the source only when asked for."""

import ast
import functools
import inspect as python_inspect
import itertools
import textwrap

from msgspec import inspect


def description_of(holder: type, field: inspect.Field) -> str:
    """Return the docstring under the field, or else the `description` of its `Meta`, as one line. It may be empty."""
    docstrings = (_docstrings(base).get(field.name) for base in holder.__mro__)
    return " ".join((next(filter(None, docstrings), None) or _annotated(field.type)).split())


def _annotated(kind: inspect.Type) -> str:
    if isinstance(kind, inspect.UnionType):
        return next(filter(None, map(_annotated, kind.types)), "")
    return str((kind.extra_json_schema or {}).get("description", "")) if isinstance(kind, inspect.Metadata) else ""


@functools.cache
def _docstrings(holder: type) -> dict[str, str]:
    try:
        [definition] = ast.parse(textwrap.dedent(python_inspect.getsource(holder))).body
    except (OSError, TypeError, SyntaxError):  # It has no source that stands alone, as when it was made at run time.
        return {}
    return {
        ast.unparse(node.target): str(following.value.value)
        for node, following in itertools.pairwise(getattr(definition, "body", ()))
        if isinstance(node, ast.AnnAssign)
        and isinstance(following, ast.Expr)
        and isinstance(following.value, ast.Constant)
    }
