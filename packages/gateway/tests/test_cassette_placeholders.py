"""What is known exactly, and so set aside: places, secrets and the agent's own ids."""

from skillprobe_gateway.apis import APIS
from skillprobe_gateway.cassettes.format import Cassette, RecordedCall
from skillprobe_gateway.cassettes.ids import IdPairs, numbered
from skillprobe_gateway.cassettes.normalizer import Normalizer
from skillprobe_gateway.cassettes.recording import with_numbered_ids
from skillprobe_gateway.exchange import Block
from skillprobe_schema.agents import Agent, InputPart
from skillprobe_schema.evidence import Usage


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


def test_a_short_call_id_is_numbered_too_unless_a_text_quotes_it_or_it_is_a_position():
    replies = [Block(tool="sh", id=name, input={"command": "call_7()"}) for name in ("call_7", "call_9")]
    results = [InputPart(kind="result", id=name, text="see call_9.txt") for name in ("call_7", "call_9")]
    calls = [RecordedCall(heard=[], reply=replies), RecordedCall(heard=results, reply=[])]
    unused = dict.fromkeys(("scenario", "source", "agent", "credential_kind"), "")
    cassette = Cassette(
        cassette_version=2,
        endpoint="vendor",
        recorded_at="2026-01-01T00:00Z",
        usage=Usage(),
        inputs={},
        calls=calls,
        **unused,
    )
    for api, ids in (("openai", ["call_00000001", "call_9"]), ("google", ["call_7", "call_9"])):
        asked, answered = with_numbered_ids(cassette, (), APIS[api]).calls
        assert [block.id for block in asked.reply] == [part.id for part in answered.heard] == ids
        assert asked.reply[0].input == {"command": "call_7()"}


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
