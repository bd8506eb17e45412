import pytest

from skillprobe_gateway.apis import APIS
from skillprobe_gateway.exchange import Prompt
from skillprobe_schema import Picture


@pytest.mark.parametrize("name", APIS)
def test_every_api_carries_a_picture_after_its_label(name):
    picture = Picture("image/png", b"pixels", "digest")
    body = str(APIS[name].prompt_body("m", Prompt("system", "the evidence", pictures={"picture 1": picture})))
    assert body.index("the evidence") < body.index("picture 1") < body.index("image/png") < body.index("cGl4ZWxz")
