import random
import string

from msgspec import Struct

from skillprobe_runner.store.sanitize import for_report, holds_secret, redacted
from skillprobe_sandbox import Redactor
from skillprobe_sandbox.redaction import OutputRedactor
from skillprobe_schema import TrialResult
from skillprobe_schema.evidence import ToolCall
from skillprobe_schema.problems import Fault
from support.documents import pdf, word, zipped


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


def test_no_secret_survives_the_shortening_of_a_report():
    secret = "".join(random.Random(3).choices(string.ascii_uppercase, k=30))
    redactor = OutputRedactor({"KEY": secret})
    for before in [*range(2965, 3005), *range(4965, 5005)]:
        text = f"{'.' * before}{secret}".ljust(6000, ".")
        result = TrialResult(id="a", status="fail", message=text, tool_calls=[ToolCall("Bash", {}, result=text)])
        shown = for_report(redacted(result, redactor))
        assert "left out" in shown.message
        assert set(shown.message + shown.tool_calls[0].result) & set(secret) <= set("KEY")


def test_a_secret_is_found_inside_documents_and_archives():
    redactor = OutputRedactor({"KEY": "hunter22"})
    for make in (word, pdf, lambda text: zipped({"a.txt": text * 9})):
        assert [holds_secret(make(text), redactor) for text in ("key hunter22 ", "no key")] == [True, False]
