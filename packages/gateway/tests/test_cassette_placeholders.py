"""What is known exactly, and so set aside: places, secrets and the agent's own ids."""

from skillprobe_gateway.cassettes.ids import IdPairs, numbered
from skillprobe_gateway.cassettes.normalizer import Normalizer
from skillprobe_schema.agents import Agent


def test_an_id_keeps_its_partner_for_the_whole_trial():
    ids = IdPairs([r"job (\w+)"])
    ids.learn("job aa, job bb", "job bb, job cc")
    ids.learn("job dd", "job ee")
    ids.learn("job dd", "job ff")
    assert ids.with_todays("stop aa bb dd") == "stop aa bb ee"
    assert ids.with_recorded("stop ee ff") == "stop dd ff"


def test_numbered_ids_keep_their_shape():
    ids = [
        "toolu_01Xy9ZabcDEF",
        "a3f9c01d2e4b5a6c7",
        "76b17ce2-ccd0-456a-a4c3-db4086857d5f",
        "40123",
        "toolu_01Xy9ZabcDEF",
    ]
    assert list(numbered(ids).values()) == [
        "toolu_000000000001",
        "a0000000000000002",
        "00000000-0000-0000-0000-000000000003",
        "40123",
    ]


def test_placeholders_carry_paths_and_passed_secrets_to_another_machine():
    def normalizer(home, tmp, secret):
        places = {"home": home, "workdir": f"{home}/work", "tmp": tmp}
        return Normalizer(
            agent=Agent(), places=places, secrets={"KEY": secret}, redact=lambda s: s.replace(secret, "[redacted:KEY]")
        )

    here, there = normalizer("/a/home", "/tmp", "hunter2"), normalizer(r"C:\1", r"C:\t", "other")
    stored = here.portable("-I/a/home/work/x /a/home/work2 /tmp/y /a/home. hunter2")
    assert stored == "-I{{@workdir}}/x {{@home}}/work2 {{@tmp}}/y {{@home}}. [redacted:KEY]"
    assert there.local(stored) == r"-IC:\1/work/x C:\1/work2 C:\t/y C:\1. other"
    assert here.portable("/a/home/tmp") == "{{@home}}/tmp"
    unrelated = "/a/homes /a/home.bak /var/tmp/x ./tmp {{@unknown}} {{home}} [redacted:ANTHROPIC_API_KEY]"
    assert there.local(here.portable(unrelated)) == unrelated
