from skillprobe_reporters.sections.experiments import sections
from skillprobe_schema import VariantComparison
from skillprobe_schema.rates import rate
from support.reports import report


def compared(skill, passed, others, pairs, **fields):
    given = {"agent": "claude", "model": "small", "variant": "without", "verdict": "inconclusive"}
    given |= {"rate": rate(passed, pairs), "other_rate": rate(others, pairs)}
    return VariantComparison(skill=skill, difference=None, low=None, high=None, **given | fields)


def test_the_lift_of_several_skills_is_added_up_for_each_model():
    items = [compared("a", 3, 0, 3), compared("b", 1, 2, 2), compared("c", 0, 0, 0, left_out={"c": "it was unused"})]
    items += [compared("a", 1, 1, 1, model="large"), compared("a", 9, 9, 9, variant="against", revision="main")]
    [overall] = list(sections(report(comparisons=items)))[len(items) :]
    assert overall.title == "All skills together, with and without (small)"
    assert [result for _, result in overall.rows] == ["80% (4 of 5)", "40% (2 of 5)", "+40 points"]
    assert overall.notes == [("unsure", "Scenarios left out, as listed above: 1.")]


def test_scenarios_that_are_left_out_for_one_cause_share_a_line():
    item = compared("a", 1, 1, 1, left_out={"x": "it was unused", "y": "it broke", "z": "it was unused"})
    [section] = sections(report(comparisons=[item]))
    assert [line for _, line in section.notes[1:]] == [
        "Left out: x; z, each since it was unused.",
        "Left out: y, since it broke.",
    ]
