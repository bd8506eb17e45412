"""What is suggested for a name that is not known."""

import pytest

from skillprobe_schema.problems import nearest

CHECKS = ["skill_used", "skill_not_used", "file_contains", "file_not_contains"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("skill_invoked", "skill_used"),
        ("skill_not_invoked", "skill_not_used"),
        ("File_Contain", "file_contains"),
        ("file_notcontains", "file_not_contains"),
        ("file_doesnt_contain", "file_not_contains"),
        ("skill_unused", "skill_not_used"),
        ("banana", None),
    ],
)
def test_a_suggestion_never_means_the_opposite(typed, meant):
    assert nearest(typed, CHECKS) == meant
