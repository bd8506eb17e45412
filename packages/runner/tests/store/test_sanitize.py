from msgspec import Struct

from skillprobe_runner.store.sanitize import redacted
from skillprobe_sandbox import Redactor
from skillprobe_schema import TrialResult
from skillprobe_schema.evidence import ToolCall
from skillprobe_schema.problems import Fault


def test_a_field_that_nobody_listed_is_redacted():
    class Later(Struct):
        brand_new: dict[str, tuple[str, ...]]

    clean = redacted(Later({"hunter22": ("a hunter22",)}), Redactor({"KEY": "hunter22"}))
    assert clean == Later({"[redacted:KEY]": ("a [redacted:KEY]",)})


def test_names_of_tools_skills_and_models_are_redacted_but_fixed_words_are_not():
    result = TrialResult(
        id="timeout/1",
        status="error",
        reason="timeout",
        fault=Fault("timeout", "a timeout"),
        model="timeout",
        skills_used=["timeout"],
        tool_calls=[ToolCall("timeout", {})],
    )
    clean = redacted(result, Redactor({"MODE": "timeout"}))
    assert (clean.id, clean.reason, clean.fault) == ("timeout/1", "timeout", Fault("timeout", "a [redacted:MODE]"))
    assert [clean.model, *clean.skills_used, clean.tool_calls[0].name] == ["[redacted:MODE]"] * 3
