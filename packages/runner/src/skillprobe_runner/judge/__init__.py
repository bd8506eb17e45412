"""Answers to the questions that checks put to a model."""

from skillprobe_runner.judge.answers import Judging
from skillprobe_runner.judge.calls import JudgeAccount, JudgeCall
from skillprobe_runner.judge.recordings import JUDGE_SUFFIX, JudgeLeeway, JudgeRecording, judge_source_of

__all__ = ["JUDGE_SUFFIX", "JudgeAccount", "JudgeCall", "JudgeLeeway", "JudgeRecording", "Judging", "judge_source_of"]
