from skillprobe_gateway.apis import APIS
from skillprobe_runner.trial.credentials import no_credential


def test_a_subscription_token_that_an_agent_cannot_use_is_named(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-ant-oat01-made-up")
    message = no_credential(APIS["anthropic"], accepts_login=False)
    assert message.startswith("ANTHROPIC_API_KEY holds a subscription token")
    assert "made-up" not in message
