import click

from skillprobe_runner.trial import delete_token, login_path


@click.command("logout")
def command() -> None:
    """Delete the stored token. It stays valid until you revoke it in your Claude account."""
    if delete_token():
        click.echo(f"Deleted {login_path()}. The token stays valid until you revoke it in your Claude account.")
    else:
        click.echo("No token was stored.")
