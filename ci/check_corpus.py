"""Load a sample of public test files, and hold the result against the sample's manifest.

    python ci/check_corpus.py FOLDER

FOLDER has a tab-separated MANIFEST.tsv with the columns `format`, `item_folder`, `main_file`, `cases`, `positives`
and `all_files_present`. Nothing in the files is run.
"""

import csv
import sys
from pathlib import Path

from skillprobe_runner.collect import collect
from skillprobe_runner.project import Project, Registry

MIN_SHARE = 0.9


def examine(row: dict[str, str], corpus: Path, registry: Registry) -> tuple[str, str]:
    """`loaded`, `refused` or `WRONG`, and the detail."""
    item = corpus / row["item_folder"]
    found = collect([str(item / row["main_file"])], Project(item), registry)
    if found.errors:
        causes = [problem for problem in found.errors if problem.file] or found.problems
        return "refused", "; ".join(list(dict.fromkeys(problem.message for problem in causes))[:2])
    positives = sum(scenario.should_trigger is True for scenario in found.scenarios)
    # A file may hold graded cases beside its trigger queries.
    counted = [scenario for scenario in found.scenarios if scenario.format == row["format"]] or found.scenarios
    got = (len(counted), positives, {scenario.format for scenario in counted})
    wanted = (int(row["cases"]), int(row["positives"] or 0), {row["format"]})
    if got != wanted:
        return "WRONG", f"the cases, positives and format are {got}, but the manifest has {wanted}"
    skips = [f", skipped: {scenario.skip}" for scenario in found.scenarios if scenario.skip]
    return "loaded", f"cases: {got[0]}, warnings: {len(found.problems)}{''.join(skips)}"


def main(corpus: Path) -> int:
    registry = Registry()
    formats = {loader.format for loader in registry.loaders}
    with (corpus / "MANIFEST.tsv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE) if row["format"] in formats]
    outcomes = []
    for row in rows:
        outcome, detail = examine(row, corpus, registry)
        outcomes.append(outcome)
        print(f"{outcome:8}{row['item_folder']}: {detail}")
    whole = [outcome for outcome, row in zip(outcomes, rows, strict=True) if row["all_files_present"] == "yes"]
    share = whole.count("loaded") / len(whole) if whole else 0
    print(", ".join(f"{outcomes.count(kind)} {kind.lower()}" for kind in ("loaded", "refused", "WRONG")))
    print(f"Of the {len(whole)} whose files are all present, {whole.count('loaded')} load ({share:.0%}).")
    return 0 if share >= MIN_SHARE and "WRONG" not in outcomes else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()) if len(sys.argv) == 2 else __doc__)
