"""The models that a user names, and the passes over the records that they need."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from tbrl.agent.registry import AgentName, get_agent_spec
from tbrl.errors import InputError, format_suggestion
from tbrl.prior import Prior
from tbrl.prior.biases import PRESETS
from tbrl.studies.moves.sessions import Session
from tbrl.studies.moves.weight_design import WeightDesign

type ModelSelection = str | Iterable[str] | Mapping[str, Mapping[str, Any] | None]
"""Names of built-in models, or a mapping from each name to None or to `prior`, `bias` and `weight`."""

DEFAULT_MODELS = ("semantic", "syntactic", "fitted", "paper", "repeat", "random")
_BUILT_IN_MODELS = tuple(dict.fromkeys((*PRESETS, *DEFAULT_MODELS)))
_PRIOR_ARGUMENTS = ("prior", "bias", "weight")


class ModelSpec(NamedTuple):
    name: str
    form: Literal["fixed", "fitted", "paper", "repeat", "random"]
    pass_index: int = 0
    prior_index: int = 0


@dataclass
class RecordPass:
    """One agent follows each session once, for all of `priors`."""

    agent: AgentName
    priors: list[Prior]
    is_shared: bool = False
    """Whether any other prior with the same bias files may join it."""


@dataclass
class ModelSet:
    design: WeightDesign
    specs: list[ModelSpec] = field(default_factory=list)
    passes: list[RecordPass] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add_models(self, selection: ModelSelection | None, prior: Prior, sessions: Sequence[Session]) -> None:
        """Add those of `selection`, or else each default that applies. `prior` is for `paper`."""
        names = (
            DEFAULT_MODELS if selection is None else [selection] if isinstance(selection, str) else selection
        )
        for name, arguments in (names if isinstance(names, Mapping) else dict.fromkeys(names)).items():
            if arguments is not None or name in PRESETS:
                self._add_fixed_prior(name, {"prior": name} if arguments is None else arguments)
            elif name == "fitted":
                self._add_pass(ModelSpec(name, "fitted"), RecordPass("default", self.design.priors))
            elif name == "paper":
                if not (reason := _find_paper_limit(sessions)):
                    self._add_pass(ModelSpec(name, "paper"), RecordPass("paper", [prior]))
                elif selection is None:
                    self.notes.append(f"the model 'paper' is omitted: {reason}")
                else:
                    raise InputError(f"the model 'paper' cannot be fitted: {reason}")
            elif name in ("repeat", "random"):
                self.specs.append(ModelSpec(name, "repeat" if name == "repeat" else "random"))
            else:
                raise InputError(f"unknown model '{name}'{format_suggestion(str(name), _BUILT_IN_MODELS)}")
        if not self.specs:
            raise InputError("models is empty: name at least one model")

    def _add_pass(self, spec: ModelSpec, record_pass: RecordPass) -> None:
        self.specs.append(spec._replace(pass_index=len(self.passes)))
        self.passes.append(record_pass)

    def _add_fixed_prior(self, name: str, arguments: Mapping[str, Any]) -> None:
        for key in (key for key in arguments if key not in _PRIOR_ARGUMENTS):
            raise InputError(f"the model '{name}' has the argument '{key}', not prior, bias or weight")
        prior = Prior.load(
            arguments.get("prior", "semantic"), arguments.get("bias", ()), arguments.get("weight")
        )
        for index, record_pass in enumerate(self.passes):
            if record_pass.is_shared and record_pass.priors[0].files == prior.files:
                self.specs.append(ModelSpec(name, "fixed", index, len(record_pass.priors)))
                record_pass.priors.append(prior)
                return
        self._add_pass(ModelSpec(name, "fixed"), RecordPass("default", [prior], is_shared=True))


def _find_paper_limit(sessions: Sequence[Session]) -> str:
    """Return why the paper's agent cannot follow one of `sessions`, or "" if it can follow all."""
    for session in sessions:
        try:
            get_agent_spec("paper", dict.fromkeys(run.theory for run in session.runs))
        except InputError as error:
            return f"in {session.game}, {error.reason}"
    return ""
