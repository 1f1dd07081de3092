"""The episode loop for a Gymnasium environment."""

from tbrl.agent.episode_runner import LevelRunner
from tbrl.agent.result import Run
from tbrl.environment.adapted import AdaptedEnvironment
from tbrl.records import StepEntry
from tbrl.records.environment_entries import EnvironmentStart, encode_frame


class EnvironmentRunner(LevelRunner[AdaptedEnvironment]):
    """Each run resets the environment with a new seed. Steps are the environment's own."""

    def run_episode(self, game: AdaptedEnvironment, number: int, max_steps: int) -> Run:
        environment, recorder, seed = game, self._recorder, self._draw_episode_seed()
        self.agent.start_episode(observation := environment.reset(seed, max_steps))
        if recorder:
            dialect, frame = environment.theory.dialect, encode_frame(None, observation)
            recorder.write_entry(EnvironmentStart(environment.name, dialect, seed, frame))
        self.watcher.run_started(environment, environment.state, number)
        moves: list[str] = []
        # A move may translate to no step, so the moves are limited too.
        while not environment.is_truncated and len(moves) < max_steps and not observation.outcome:
            step_count = len(environment.actions)
            if not (move := self._select_action()) or not (next_observation := environment.step(move)):
                break
            moves.append(move)
            if recorder:
                step = StepEntry(
                    move,  # type: ignore[arg-type]
                    environment.total_reward,
                    frame=encode_frame(observation, next_observation),
                    environment_actions=environment.actions[step_count:],
                )
                recorder.write_entry(step)
            self._observe_transition(move, observation := next_observation, environment.state)
        return self._end_run(
            Run(
                level=environment.name,
                seed=seed,
                outcome=environment.state.outcome or "stuck",
                steps=len(environment.actions),
                score=environment.total_reward,
                actions=environment.actions,
                moves=moves,
            )
        )
