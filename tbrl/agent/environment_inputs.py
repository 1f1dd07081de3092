"""The arguments of `solve` for a Gymnasium environment, validated against its first frame."""

from tbrl.agent.agent import validate_dialect
from tbrl.agent.environment_runner import EnvironmentRunner
from tbrl.agent.initial_theory import complete_theory, describe_observation, read_initial_theory
from tbrl.agent.size_limits import check_size_limits
from tbrl.agent.solve_options import PlayInputs, SolveOptions
from tbrl.environment.adapted import AdaptedEnvironment
from tbrl.environment.adapters.adapter import Adapter
from tbrl.errors import InputError


class EnvironmentInputs(PlayInputs[AdaptedEnvironment]):
    """`options.game` is the environment's name. The first frame is read by one reset, with no step."""

    runner_type = EnvironmentRunner

    def __init__(self, options: SolveOptions, adapter: Adapter) -> None:
        if options.levels:
            raise InputError("--level does not apply to an environment: choose its id, or use --env-arg")
        if options.observe != "states":
            raise InputError(
                f"--observe {options.observe} does not apply to an environment, which shows only states"
            )
        dialect = options.dialect or adapter.dialect
        validate_dialect(dialect)
        environment = AdaptedEnvironment(adapter, str(options.game), dialect)
        observation = environment.reset(seed=0)
        check_size_limits([(environment.theory, environment.level)])
        theory = None
        if options.theory is not None:
            theory = read_initial_theory(options.theory, dialect)
            theory = complete_theory(theory, describe_observation(observation, theory))
        super().__init__(options, [environment], theory)
