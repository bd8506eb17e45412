"""All that release 0.1.0 offered is still there. Additions are free."""

import json
import signal

import pytest

from released.frozen import read, surface
from skillprobe_schema import Settings
from support.project import Project, finish, wait_until

RELEASED = read("surface.json")
API = ("--agent=api", "--baseline=none")


@pytest.fixture(scope="module")
def today(tmp_path_factory):
    return json.loads(surface(Project(tmp_path_factory.mktemp("surface"))))


def broken_promises(then, now):
    for place, facts in then.items():
        if place not in now:
            yield f"{place} is gone"
        elif lost := set(facts) - set(now[place]) - {"required"}:
            yield f"{place} has lost {sorted(lost)}, and has {now[place]}"
    for place, facts in now.items():
        was_callable = place.startswith("action/") or place.rpartition("/")[0] in then
        if "required" in facts and was_callable and "required" not in then.get(place, ()):
            yield f"{place} has become required"


def test_commands_flags_keys_fields_and_names_are_kept(today):
    assert list(broken_promises(RELEASED, today)) == []


@pytest.mark.parametrize(
    ("now", "broken"),
    [
        ({"f()": [], "f()/a": ["keyword", "default 1"], "f()/b": ["default 2"], "g()/c": ["required"]}, []),
        ({"f()": []}, ["f()/a is gone"]),
        ({"f()": [], "f()/a": ["required"]}, ["f()/a has lost ['keyword'], and has ['required']"]),
        ({"f()": [], "f()/a": ["keyword"], "f()/b": ["required"]}, ["f()/b has become required"]),
    ],
    ids=["added", "removed", "narrowed", "demands-more"],
)
def test_only_additions_pass_the_comparison(now, broken):
    assert list(broken_promises({"f()": [], "f()/a": ["keyword", "required"]}, now)) == broken


def test_settings_takes_every_field_as_a_keyword():
    given = {key.removeprefix("no_"): value for key, value in read("config.json").items()}
    fields = {key: tuple(value) if isinstance(value, list) else value for key, value in given.items()}
    fields |= {"gateway": False, "confirm": False}
    for key in ("$schema", "version", "scenarios"):
        del fields[key]
    settings, defaults = Settings(**fields), Settings()
    assert {name: getattr(settings, name) for name in fields} == fields
    assert [name for name in fields if getattr(defaults, name) == fields[name]] == []
    assert (settings.judges, settings.spends) == (False, True)


@pytest.mark.parametrize(
    ("reply", "flags", "code"),
    [
        ("ok", (), 0),
        ("no", (), 1),
        ("no", ("--pass-threshold=0",), 0),
        ("ok", ("--no-such-flag",), 2),
        ("ok", ("-k", "nothing"), 2),
        ("ok", ("-k", "nothing", "--allow-empty"), 0),
        ({"status": 401}, (), 3),
    ],
)
def test_exit_codes(project, model, reply, flags, code):
    project.scenario()
    model.play(reply)
    assert project.run(*API, *flags).code == code


def test_an_interrupted_run_exits_with_130(project, model):
    project.scenario()
    model.play({"hang": True})
    process = project.start("run", *API)
    wait_until(lambda: model.requests)
    process.send_signal(signal.SIGINT)
    assert finish(process).code == 130
