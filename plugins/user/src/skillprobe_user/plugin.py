from skillprobe_schema import UserPlayer, hookimpl


@hookimpl
def skillprobe_user_players() -> list[UserPlayer]:
    from skillprobe_user.player import ModelUser

    return [ModelUser()]
