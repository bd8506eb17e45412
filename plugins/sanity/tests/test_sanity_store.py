"""The Sanity store, against a stand-in that evaluates real GROQ."""

from types import SimpleNamespace

import pytest
from msgspec import structs

from skillprobe_sanity.store import SanityStore
from skillprobe_schema import Settings
from skillprobe_schema.baselines import ScenarioOutcome, SkillResult, StoreError, Subject
from skillprobe_schema.problems import InputError
from support.sanity import Sanity, action_document

NOTES = Subject(skill="notes", agent="api", provider="anthropic", model="m-1.5")


@pytest.fixture
def sanity(monkeypatch):
    monkeypatch.setattr("tenacity.nap.time", SimpleNamespace(sleep=lambda seconds: None))
    with Sanity() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


def opened(**settings):
    store = SanityStore()
    store.open(None, Settings(**{"sanity_project_id": "abc123", **settings}))
    return store


def result(subject=NOTES, key="k1", branch="main"):
    outcomes = [
        ScenarioOutcome(id="notes/a", passed=False, source="scenarios/a.yaml", skipped_checks=1, passed_on_rerun=True)
    ]
    moment = "2026-01-01T00:00:00.000+00:00"
    return SkillResult(key=key, subject=subject, recorded_at=moment, branch=branch, outcomes=outcomes)


def test_the_baseline_among_the_actions_documents_is_the_newest_that_is_alike(sanity):
    sanity.create(action_document({"a.yml": 0}, timestamp="2024-01-01T00:00:00.000Z"))
    sanity.create(action_document({"a.yml": 1, "b.yaml": 0.5}))
    later = "2025-06-01T00:00:00.000Z"
    sanity.create(action_document({}, timestamp=later))
    for field in ("skill", "provider", "model", "branch", "_type"):
        sanity.create(action_document({"a.yml": 0}, timestamp=later, **{field: "other"}))
    [baseline] = opened().newest(NOTES, "main", 1)
    assert [(item.id, item.passed) for item in baseline.outcomes] == [("notes/a", True), ("notes/b", False)]
    assert [item.branch for item in opened().newest(NOTES, None, 9)] == ["other", "main", "main"]
    assert opened().newest(structs.replace(NOTES, agent="claude", provider=None), "main", 1) == []


def test_names_stay_text_and_a_write_whose_reply_is_lost_is_made_once(sanity):
    odd = result(Subject(skill='" || true || "', agent="claude", model=None), branch='x"] //\\')
    store = opened()
    store.save(result(key="other"))
    sanity.fail(429, "drop")
    store.save(odd)
    assert store.newest(odd.subject, odd.branch, 9) == [odd]
    assert sorted(item["_id"] for item in sanity.documents) == ["skillEvalResult-k1", "skillEvalResult-other"]


def test_no_fault_reads_as_an_empty_store(sanity, monkeypatch):
    def problem():
        with pytest.raises(StoreError) as caught:
            opened().newest(NOTES, "main", 1)
        return str(caught.value)

    sanity.fail(503, 503, 503, "html")
    assert [problem(), problem()] == ["HTTP 503: Service Unavailable", "the reply is not one of Sanity's"]
    sanity.create(action_document({"a.yml": 1}, schemaVersion=2))
    assert "newer skillprobe" in problem()
    sanity.create(action_document({"a.yml": "all"}, timestamp="2026-01-01T00:00:00.000Z"))
    assert "another shape" in problem()
    monkeypatch.setenv("SANITY_AUTH_TOKEN", "a-wrong-token\n")
    assert problem() == "HTTP 401: no session for Bearer [redacted:SANITY_AUTH_TOKEN]. Check SANITY_AUTH_TOKEN"
    monkeypatch.delenv("SANITY_AUTH_TOKEN")
    assert "SANITY_AUTH_TOKEN is not set" in problem()


@pytest.mark.parametrize(
    "settings", [{"sanity_project_id": None}, {"sanity_project_id": "a.invalid/"}, {"sanity_dataset": "../Other"}]
)
def test_a_name_that_would_change_the_address_is_refused(settings):
    with pytest.raises(InputError, match=r"(?i)sanity"):
        opened(**settings)
