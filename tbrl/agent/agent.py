"""The agent: it updates a posterior from observations, and selects actions with a planner.

>>> agent = Agent(dialect="paper", seed=0)
>>> agent.start_episode(Observation(4, 1, {"me": [[0, 0]], "box": [[1, 0]]}, avatar="me"))
>>> agent.observe_transition("right", Observation(4, 1, {"me": [[1, 0]], "box": [[2, 0]]}, avatar="me"))
>>> agent.posterior.estimate_probability("box me > bounceForward")
1.0
"""

from collections import deque
from collections.abc import Callable, Iterable, Mapping
from random import Random

from tbrl.agent.initial_theory import (
    anonymize_theory,
    complete_theory,
    describe_observation,
    read_initial_theory,
)
from tbrl.agent.named_posterior import NamedPosterior
from tbrl.agent.registry import AgentName, AgentSpec, get_agent_spec
from tbrl.engine import ACTIONS, Game
from tbrl.environment.anonymizer import Anonymizer
from tbrl.environment.observation import Observation
from tbrl.environment.observation_encoder import ObservationEncoder
from tbrl.environment.observation_modes import ObservationModeName, get_observation_mode
from tbrl.errors import InputError, format_suggestion
from tbrl.inference.dpvi import PARTICLE_COUNT, validate_particle_count
from tbrl.inference.learner import Learner
from tbrl.language import DIALECTS, Dialect, Theory
from tbrl.language.files import PathLike
from tbrl.planning.choice.subgoal_filter import SubgoalFilter
from tbrl.planning.config import PlannerConfig
from tbrl.planning.protocol import Plan
from tbrl.prior import Preset, Prior, Statement


def validate_dialect(dialect: Dialect) -> None:
    if dialect not in DIALECTS:
        raise InputError(f"unknown dialect '{dialect}'{format_suggestion(str(dialect), DIALECTS)}")


class Agent:
    """Learns a game from observations. The arguments are those of `tbrl.solve`.

    `dialect` is its core knowledge: what a pair with no rule does, and the order of a tick. Inference and
    planning see only opaque ids, never the names of the kinds.
    """

    def __init__(
        self,
        dialect: Dialect = "paper",
        *,
        seed: int = 0,
        prior: Preset | Prior = "semantic",
        bias: PathLike | Iterable[PathLike] = (),
        weight: Mapping[str, float] | None = None,
        particles: int = PARTICLE_COUNT,
        theory: PathLike | Theory | Game | None = None,
        set: Mapping[str, float] | None = None,
        agent: AgentName | AgentSpec = "default",
        observe: ObservationModeName = "states",
    ) -> None:
        validate_dialect(dialect)
        validate_particle_count(particles)
        if isinstance(agent, str):
            agent = get_agent_spec(
                agent, [Theory(dialect)], PlannerConfig.from_overrides(set) if set else None
            )
        prior = prior if isinstance(prior, Prior) else Prior.load(prior, bias, weight)
        self.anonymizer = Anonymizer(seed)
        self.evidence = Learner(dialect, get_observation_mode(observe), prior)
        self._encoder = ObservationEncoder(self.anonymizer)
        self._posterior = agent.create_posterior(self.evidence, prior, Random(f"inference {seed}"), particles)
        self.posterior = NamedPosterior(self._posterior, self.anonymizer)
        self.check_deadline: Callable[[], None] = lambda: None
        """Called often during planning. It may raise an exception to interrupt `select_action`."""
        self._planner = agent.create_planner(
            self._posterior, Random(f"planning {seed}"), lambda: self.check_deadline()
        )
        self._create_filter: Callable[[], SubgoalFilter] = lambda: SubgoalFilter(
            agent.create_tabulator(self._posterior, prior, seed, agent.planner_config), agent.planner_config
        )
        self._subgoal_filter: SubgoalFilter | None = None
        self.plan: Plan | None = None
        self.new_statements: list[Statement] = []
        """The statements that the last transition added to the working theory, in opaque ids."""
        self._initial_theory = None if theory is None else read_initial_theory(theory, dialect)
        self._observation: Observation | None = None
        self._actions: deque[str] = deque()
        self._selected_action: str | None = None

    def set_initial_theory(self, theory: Theory) -> None:
        """Presume `theory`, which declares every kind that it names, until play contradicts it."""
        self.evidence.set_initial_theory(anonymize_theory(theory, self.anonymizer))

    def start_episode(self, observation: Observation) -> None:
        """Begin at the first frame of an episode. What was learned in earlier ones is kept."""
        encoded_observation = self._encoder.encode_observation(observation)
        if encoded_observation.avatar is None and not observation.is_anonymous:
            raise InputError(
                f"the first observation has no sprite of the avatar's kind {observation.avatar!r}"
            )
        if self._initial_theory:
            game = describe_observation(observation, self._initial_theory)
            self.set_initial_theory(complete_theory(self._initial_theory, game))
            self._initial_theory, encoded_observation = None, self._encoder.encode_observation(observation)
        self._observation = encoded_observation
        self.evidence.start_episode(encoded_observation)
        self._planner.start_episode()
        if self._subgoal_filter:
            self._subgoal_filter.start_episode()
        self._actions.clear()

    def select_action(self) -> str | None:
        """Return the next action, or None if the episode has ended or has nothing left to win or to learn."""
        if self._get_observation().outcome:
            return None
        if not self._actions:
            self.plan = self._planner.make_plan()
            self._actions.extend(self.plan.actions if self.plan else ())
        self._selected_action = self._actions.popleft() if self._actions else None
        return self._selected_action

    def get_action_probabilities(self) -> dict[str, float]:
        """Return the choice model's positive probability of each action in the current state.

        It is conditional on every action since the first call, from which the agent tracks the subgoal.
        """
        self._get_observation()
        self._subgoal_filter = self._subgoal_filter or self._create_filter()
        return self._subgoal_filter.get_action_probabilities()

    def observe_transition(self, action: str, observation: Observation) -> None:
        """Learn from the result of `action`, which need not be the one that the agent selected."""
        previous_observation, evidence = self._get_observation(), self.evidence
        if action not in ACTIONS:
            raise InputError(f"unknown action {action!r}{format_suggestion(str(action), ACTIONS)}")
        if previous_observation.outcome:
            raise InputError("the episode has ended: call start_episode before the next transition")
        observation = self._encoder.encode_observation(observation)
        previous_size = previous_observation.width, previous_observation.height
        if (observation.width, observation.height) != previous_size:
            raise InputError("width and height cannot change within an episode")
        if self._subgoal_filter:
            self._subgoal_filter.observe_action(action)
        previous_counters = evidence.version, evidence.prediction_error_count
        self._observation = observation
        self.new_statements = self._posterior.observe_transition(action, observation)
        is_surprising = (evidence.version, evidence.prediction_error_count) != previous_counters
        if is_surprising or action != self._selected_action:
            self._actions.clear()
        self._selected_action = None

    def _get_observation(self) -> Observation:
        if self._observation is None:
            raise InputError("call start_episode first")
        return self._observation
