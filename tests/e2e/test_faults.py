"""Small versions of the drills that tests/bench/load.py runs at full size."""

import contextlib

import pytest

from support import faults
from support.model import bash

needs_mounts = pytest.mark.skipif(not faults.SmallDisk.is_possible(), reason="needs a mount namespace")


def test_a_failing_endpoint_changes_no_verdict_and_spoils_no_cassette(project, model):
    plan = [
        ["cut in a block", "cut after the last block", "cut after the last block"],
        ["cut before the last event", "429", "cut before the last event"],
        ["cut after the last block", "529", "cut in a block"],
    ]
    said = faults.flaky_endpoint(project, model, 3, 3, lambda case, step, tries: tries == 1 and plan[case][step])
    assert said.startswith("3 right verdicts, 0 errors; 9 of 18 calls failed")


def test_after_kill_9_resume_runs_the_rest_and_clears_only_abandoned_temp_folders(project, model):
    faults.killed_run(project, model, count=2, concurrency=1)


def test_two_runs_share_a_project(project, model):
    faults.rival_runs(project, model, count=4, runs=2)


@needs_mounts
def test_a_recording_that_cannot_be_saved_is_an_error_and_can_be_resumed(project, model):
    faults.full_project_disk(project, model, count=2)


@needs_mounts
def test_a_full_temp_disk_is_not_the_skills_failure(project, model):
    faults.full_temp_disk(project, model, count=2)


@needs_mounts
def test_nor_is_a_disk_that_was_full_for_a_moment_of_a_replay(project, model):
    project.scenario({"file_exists": "done"})
    model.play(bash("head -c 9000000 /dev/zero > big && touch done; rm big; ls done"), "ok")
    assert project.run("--mode=record").verdict == "pass"
    with contextlib.closing(faults.SmallDisk(project, project.tmp, 8)) as disk:
        assert disk.run("--mode=replay").verdict == "error crash"
