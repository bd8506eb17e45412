"""Where the answers of a scenario's `user` come from: a model, a cassette, or nowhere in scripted mode."""

from collections import deque
from collections.abc import Callable, Sequence

import msgspec
from msgspec import Struct, structs

from skillprobe_gateway.cassettes.format import UserMove
from skillprobe_gateway.cassettes.normalizer import Normalizer
from skillprobe_gateway.cassettes.replay import Replay
from skillprobe_gateway.exchange import MAIN
from skillprobe_gateway.scripted import Script
from skillprobe_runner.judge import JudgeAccount, JudgeCall, Judging
from skillprobe_runner.project import Registry, mode_of
from skillprobe_runner.replay import stale
from skillprobe_runner.trial import USER, Attempt, Control, Credentials, Launcher, PriceFinder, UserSource
from skillprobe_schema import TrialResult, Unmeasured
from skillprobe_schema.agents import UserQuestion
from skillprobe_schema.crashes import CRASHES
from skillprobe_schema.evidence import Message, Usage
from skillprobe_schema.playing import UserAnswer

_SCRIPTED = "This answer is scripted: no model played the user."


class UserCalls(Struct, frozen=True):
    """What it takes to ask a real model."""

    registry: Registry
    launcher: Launcher
    credentials: Credentials
    prices: PriceFinder


class LiveUser(UserSource):
    def __init__(self, calls: UserCalls, attempt: Attempt, control: Control) -> None:
        self._calls, self._attempt, self._control = calls, attempt, control
        mode = mode_of(attempt.trial.settings)
        self._asking = Judging(mode, None, self._new_call, attempt.redactor.text, control, USER)

    def move(self, dialogue: Sequence[Message], questions: Sequence[UserQuestion]) -> UserMove:
        persona, (plugin, player) = self._attempt.trial.scenario.user, self._calls.registry.user_player
        assert persona
        account, before = self._asking.account, self._asking.account.usage
        calls, account.usage = account.model_calls, Usage()
        try:
            answers = msgspec.convert(player.respond(persona, dialogue, questions, self._asking.ask), list[UserAnswer])
            if questions and len(answers) != len(questions):
                raise ValueError(f"{len(answers)} answers to {len(questions)} questions")
        except Unmeasured:
            raise
        except CRASHES as error:
            raise Unmeasured("crash", f"the plugin `{plugin}` could not play the user: {error!r}") from None
        finally:
            spent, account.usage = account.usage, before + account.usage
        calls = account.model_calls - calls
        return UserMove(tool_questions=len(questions), answers=answers, model_calls=calls, usage=spent)

    def count_in(self, result: TrialResult) -> None:
        """Add what it spent, whether or not its calls ended well."""
        account = self._asking.account
        result.model_calls += account.model_calls
        result.usage += account.usage
        result.user_calls, result.user_usage = account.model_calls, account.usage
        result.warnings += account.warnings

    def _new_call(self, account: JudgeAccount) -> JudgeCall:
        calls, trial, control = self._calls, self._attempt.trial, self._control
        chosen = calls.credentials.judge(trial, USER)
        requests = (exchange.request for exchange in list(self._attempt.session.exchanges))
        # Without the gateway no call is seen, and the API knows no alias.
        typed = None if trial.model in self._attempt.agent.model_aliases else trial.model
        called = next((item.model for item in requests if item.thread == MAIN), typed)
        model = chosen.model or called or chosen.api.default_model
        calls.credentials.judge_upstream(chosen)
        if not chosen.agent:
            calls.prices.learn_for_judge(trial, chosen.api, model, control.checkpoint)
        return JudgeCall(trial, chosen, model, calls.launcher, calls.credentials, control, account)


class RecordedUser(UserSource):
    """The recorded answers hold for as long as the agent's replies are the recorded ones, which they answered."""

    def __init__(self, replay: Replay, view: Normalizer, live: LiveUser) -> None:
        self._replay, self._view, self._live = replay, view, live
        self._unplayed = deque(replay.cassette.user)
        self._played: list[UserMove] = []

    def move(self, dialogue: Sequence[Message], questions: Sequence[UserQuestion]) -> UserMove:
        if self._replay.went_live:
            return self._live.move(dialogue, questions)
        move = self._unplayed.popleft() if self._unplayed else None
        if not move or move.tool_questions != len(questions) or (questions and len(move.answers) != len(questions)):
            lack = stale(["the user was asked something that the recording does not have"])
            raise Unmeasured("cassette_stale", lack.message)
        self._played.append(move)
        return reworded(move, self._view.local)

    def count_in(self, result: TrialResult) -> None:
        self._live.count_in(result)
        if result.saved_calls:
            result.saved_calls += sum(move.model_calls for move in self._played)
            result.saved_usage += sum((move.usage for move in self._played), Usage())


class ScriptedUser(UserSource):
    """Lets the script play to its end. It tells no fact, so that no check can pass on one that nobody asked for."""

    is_model = False

    def __init__(self, script: Script) -> None:
        self._script = script

    def move(self, dialogue: Sequence[Message], questions: Sequence[UserQuestion]) -> UserMove:
        asked = [question.text for question in questions] or [""] * bool(self._script.unplayed)
        return UserMove(tool_questions=len(questions), answers=[UserAnswer(text, (_SCRIPTED,)) for text in asked])


def reworded(move: UserMove, change: Callable[[str], str]) -> UserMove:
    answers = [
        UserAnswer(change(item.question), tuple(map(change, item.answer)), item.outcome) for item in move.answers
    ]
    return structs.replace(move, answers=answers)
