from skillprobe_agents.conformance import grid
from skillprobe_runner.checks.built_in import BUILT_IN


def test_the_grid_has_every_built_in_check():
    pairs = (*grid._ON_RESPONSE, *grid._ON_WORK)
    checks = [*(check for pair in pairs for check in pair), *(check for check, _ in grid._WITHOUT_VERDICT)]
    assert {name for check in checks for name in check} == {kind.type for kind in BUILT_IN}
