"""Single runs of one trial's cassette: with today's skill, or as a control."""

import contextlib
from collections.abc import Callable, Collection, Iterator
from datetime import date, datetime

from msgspec import Struct, structs

from skillprobe_gateway.cassettes.format import Cassette
from skillprobe_gateway.cassettes.normalizer import Normalizer
from skillprobe_gateway.cassettes.replay import Key, Replay
from skillprobe_gateway.exchange import Credential
from skillprobe_gateway.session import Source
from skillprobe_runner.project import Project
from skillprobe_runner.replay import (
    FAILED,
    FILE_LIST,
    Carrier,
    Difference,
    ReplayReferee,
    file_keys,
    given_test,
    loaded_skills,
    make_normalizer,
    stand_ins,
    with_stand_ins,
    written_files,
)
from skillprobe_runner.run.playing import LiveUser, RecordedUser, UserCalls
from skillprobe_runner.trial import Attempt, Control, Launcher
from skillprobe_schema import Trial
from skillprobe_schema.evidence import Evidence
from skillprobe_schema.scenario import Scenario

START: Key = ("start",)


class CassetteRun(Struct, kw_only=True):
    """One run, while its workspace still stands."""

    attempt: Attempt
    evidence: Evidence
    replay: Replay
    user: RecordedUser
    referee: ReplayReferee
    carrier: Carrier
    view: Normalizer
    stopped_at: Difference | None
    written: dict[str, str]
    """What the files that it wrote hold, if it came to its end."""

    @property
    def is_whole(self) -> bool:
        fault = self.evidence.fault
        return self.stopped_at is None and (fault is None or fault.reason == "max_turns")

    @property
    def seen(self) -> dict[Key, str]:
        """All that can be compared with another run."""
        start = self.stopped_at.today if self.stopped_at and self.stopped_at.key == START else ""
        seen = {START: start, **self.referee.seen}
        if self.is_whole:
            seen[FILE_LIST] = "\n".join(self.written)
            seen |= {key: self.referee.comparable(self.written[path]) for path, key in file_keys(self.written).items()}
        return seen


class CassetteRunner(Struct, kw_only=True):
    project: Project
    launcher: Launcher
    users: UserCalls
    trial: Trial
    cassette: Cassette
    control: Control
    live: tuple[Source, Credential] | None = None
    """The model that may take over, in a refresh."""
    given_lines: Collection[str] = ()
    skips_texts: bool = False

    @contextlib.contextmanager
    def run(
        self,
        is_explained: Callable[[Difference], bool],
        can_go_live: Callable[[Difference], bool] = lambda difference: False,
        *,
        control_of: Scenario | None = None,
        until: Key | None = None,
    ) -> Iterator[CassetteRun]:
        cassette, trial, live = self.cassette, self.trial, self.live
        if control_of:
            trial = structs.replace(
                trial, scenario=control_of, settings=structs.replace(trial.settings, keep_workdir=False)
            )
        values = stand_ins(trial.scenario, cassette.passed_empty)
        replay = Replay(cassette, live[0] if live and not control_of else None)
        kind = live[1].variable if live else cassette.credential_kind
        with self.launcher.attempt(with_stand_ins(trial, values), self.control, replay, kind) as attempt:
            view = make_normalizer(self.project, trial, attempt, loaded_skills(cassette), cassette.cassette_version)
            carrier = Carrier(
                given_test(trial.scenario, lambda: attempt.tracker.after.items if attempt.tracker else ())
            )
            # An agent tells the model the date, in words of its own that no cassette holds.
            carrier.learn(datetime.fromisoformat(cassette.recorded_at).date().isoformat(), date.today().isoformat())
            referee = ReplayReferee(
                view,
                carrier,
                trial.scenario.replay_ignore,
                is_explained,
                can_go_live=can_go_live,
                until=until,
                given_lines=self.given_lines,
                skips_texts=self.skips_texts,
            )
            replay.start(view, referee)
            user = RecordedUser(replay, view, LiveUser(self.users, attempt, self.control))
            # The agent's default model depends on its version and on the kind of credential.
            evidence = attempt.run("replay", trial.model or cassette.model, user)
            stopped_at = None if replay.went_live else _failed_start(attempt, evidence, referee) or referee.stopped_at
            run = CassetteRun(
                attempt=attempt,
                evidence=evidence,
                replay=replay,
                user=user,
                referee=referee,
                carrier=carrier,
                view=view,
                stopped_at=stopped_at,
                written={},
            )
            if run.is_whole:
                run.written = written_files(evidence.changes, attempt.files, view, trial.scenario.checks)
            yield run


def _failed_start(attempt: Attempt, evidence: Evidence, referee: ReplayReferee) -> Difference | None:
    """A skill's command or an MCP server that worked, and now fails before any tool call can show it."""
    failed, fault = attempt.session.tasks.failed_starts, evidence.fault
    if fault and fault.reason == "skill_not_loaded" and failed["skill_command"]:
        what, said = "the loading of the skill", attempt.redactor.text(fault.message)
    elif referee.lost_mcp and failed["mcp_server"]:
        what, said = (
            "the start of the MCP servers",
            ", ".join(f"`{name}` failed to start" for name in failed["mcp_server"]),
        )
    else:
        return None
    return Difference(START, what, "", f"{FAILED}\n{said}", now_fails=True)
