from msgspec import structs

from skillprobe_runner.project.registry import Registry
from skillprobe_schema import Settings
from skillprobe_schema.settings import CORE_OPTIONS, make_settings

OPTIONS = Registry().options


def test_settings_agree_with_the_plugins_that_declare_its_released_names():
    names = set(Settings.__struct_fields__) - {*CORE_OPTIONS, "plugin_values"}
    assert len(names) == 12
    assert {name: getattr(Settings(), name) for name in names} == {name: OPTIONS[name].default for name in names}
    assert names & Settings().trial_options().keys() == {name for name in names if OPTIONS[name].scope == "trial"}


def test_the_released_names_can_be_given_and_replaced_with_no_plugin():
    settings = structs.replace(Settings(ablate=True), mode="replay", baseline="none")
    assert (settings.ablate, settings.mode, settings.baseline) == (True, "replay", "none")


def test_a_trial_alone_keeps_just_the_options_of_that_scope():
    options = OPTIONS | {"effort": OPTIONS["judge_votes"], "workers": OPTIONS["concurrency"]}
    given = {"provider": "openai", "show_descriptions": True, "effort": 3}
    settings = make_settings(given | {"workers": 4, "concurrency": 2, "ablate": True}, options)
    assert settings.trial_options(changed_only=True) == given
    assert settings.for_trial_alone().values() == Settings().values() | given
