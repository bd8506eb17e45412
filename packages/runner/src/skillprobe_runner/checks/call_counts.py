"""The `times`, `min` and `max` of a check that counts calls."""


def call_bounds(times: int | None, least: int | None, most: int | None) -> tuple[int, int | None]:
    """At least one call, unless these say otherwise. Raises `ValueError` if they contradict each other."""
    if times is not None:
        if least is not None or most is not None:
            raise ValueError("give `times`, or `min` and `max`, but not both")
        return times, times
    if least is None:
        least = 0 if most == 0 else 1
    if most is not None and least > most:
        raise ValueError(f"`min` ({least}) is over `max` ({most})")
    return least, most
