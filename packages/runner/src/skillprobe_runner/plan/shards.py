"""Split a suite between CI jobs, and join their reports again."""

from collections import Counter
from collections.abc import Sequence

from msgspec import structs

from skillprobe_runner.plan.trials import skip_reason
from skillprobe_schema import Report, Trial
from skillprobe_schema.findings import Shard
from skillprobe_schema.problems import InputError
from skillprobe_schema.storage import digest


def take_shard(trials: Sequence[Trial], typed: str) -> tuple[list[Trial], Shard]:
    """Scenarios are dealt out by id, the skipped ones last. A scenario's repeats stay together, to be decided there."""
    index, count = map(int, typed.split("/"))
    is_skipped = {trial.case: bool(skip_reason(trial)) for trial in trials}
    cases = sorted(is_skipped, key=lambda case: (is_skipped[case], str(case)))
    own = set(cases[index - 1 :: count])
    return [trial for trial in trials if trial.case in own], Shard(index, count, digest(cases))


def merge(reports: Sequence[tuple[str, Report]]) -> Report:
    """Join the reports, each given with its file's name. The totals are left for `settle`."""
    _require_one_of_each(reports)
    parts = [report for _, report in reports]
    scenarios = [scenario for part in parts for scenario in part.scenarios]
    first = min(parts, key=lambda part: part.started_at)
    return structs.replace(
        first,
        shard=None,
        run_id=f"merged-{digest(sorted(part.run_id for part in parts))}",
        duration_s=max(part.duration_s for part in parts),
        pass_threshold=max(part.pass_threshold for part in parts),
        allow_errors=min(part.allow_errors for part in parts),
        require_tests=any(part.require_tests for part in parts),
        confined=all(part.confined for part in parts),
        interrupted=any(part.interrupted for part in parts),
        nothing_to_run=None if scenarios else first.nothing_to_run,
        scenarios=sorted(scenarios, key=lambda item: (item.source, item.line, item.id, item.agent, item.model or "")),
        baselines=[],
        history=[],
        comparisons=[item for part in parts for item in part.comparisons],
        coverage=[file for part in parts for file in part.coverage],
        unused_cassettes=sorted({path for part in parts for path in part.unused_cassettes}),
        crashed_analysers=list(dict.fromkeys(failure for part in parts for failure in part.crashed_analysers)),
        warnings=list(dict.fromkeys(warning for part in parts for warning in part.warnings)),
    )


def _require_one_of_each(reports: Sequence[tuple[str, Report]]) -> None:
    first_name, first = reports[0]
    indexes: Counter[int] = Counter()
    for name, report in reports:
        if report.shard is None or first.shard is None:
            raise InputError(f"{name} is not a shard's report: make each with `run --shard I/N --json`")
        if (report.shard.count, report.shard.suite, report.mode) != (first.shard.count, first.shard.suite, first.mode):
            raise InputError(f"{name} and {first_name} differ in their scenarios, their mode or their number of shards")
        indexes[report.shard.index] += 1
    count = first.shard.count if first.shard else 0
    problems = [f"shard {index}/{count} is given {times} times" for index, times in indexes.items() if times > 1]
    problems += [f"shard {index}/{count} is missing" for index in range(1, count + 1) if index not in indexes]
    if problems:
        raise InputError(*problems)
