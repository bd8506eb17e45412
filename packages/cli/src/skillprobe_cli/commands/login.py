import os
import sys

import click

from skillprobe_cli.relay import relay
from skillprobe_cli.token_screen import TokenScreen
from skillprobe_runner.project import Registry
from skillprobe_runner.trial import store_token
from skillprobe_schema import ExitCode

_BEAT_THE_LOGIN = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")


@click.command("login")
def command() -> int:
    """Sign in through `claude setup-token`, and store the token without showing it. It needs a Claude subscription.

    The token goes in ~/.skillprobe/credentials.json, with mode 0600. If the sign-in fails (exit code 1) or is
    interrupted, an earlier login stands. On Windows it needs a console. You can also run `claude setup-token` yourself,
    and set CLAUDE_CODE_OAUTH_TOKEN.
    """
    program, screen = Registry().agent("claude").programs()[0], TokenScreen()

    def show(output: bytes) -> None:
        sys.stdout.buffer.write(screen.visible_part(output))
        sys.stdout.buffer.flush()

    exit_code = relay([str(program), "setup-token"], show, screen.offers_retry)
    token = screen.token()
    if exit_code or not token:
        how = "did not complete the sign-in" if exit_code else "gave no token that could be read"
        click.echo(f"\nerror: `claude setup-token` {how}. Nothing was stored, and any earlier login stands.", err=True)
        return ExitCode.FAILED
    click.echo(f"(hidden)\n\nStored in {store_token(token)}. `skillprobe logout` deletes it.")
    for name in _BEAT_THE_LOGIN:
        if os.environ.get(name, "").strip():
            click.echo(f"warning: {name} is set, and runs will use that until you unset it", err=True)
    return ExitCode.OK
