"""The prior: a set of bias files, and a weight for each bias."""

import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, get_args

from tbrl.errors import InputError, format_suggestion
from tbrl.language.files import PathLike, as_list
from tbrl.prior.compiler.bias_file import BiasFile, read_bias_file, validate_weight
from tbrl.prior.solver import (
    ASP_DIRECTORY,
    BUILT_IN_DIRECTORIES,
    CORE_FILES,
    CORPUS_DIRECTORY,
    SEMANTIC_DIRECTORY,
)

Preset = Literal["semantic", "syntactic", "corpus"]
PRESETS: tuple[Preset, ...] = get_args(Preset)

type Penalties = Mapping[str, int]
"""How many times each violated bias costs its weight: once, or if it is graded, once for each violation."""


@dataclass(frozen=True)
class Prior:
    """Compiled bias files, and a weight for each bias that they declare."""

    files: tuple[BiasFile, ...]
    weights: Mapping[str, float]

    @classmethod
    def load(
        cls,
        preset: Preset = "semantic",
        biases: PathLike | Iterable[PathLike] = (),
        weights: Mapping[str, float] | None = None,
    ) -> Prior:
        """Load the biases in asp/ and those in the files or directories `biases`, then apply `weights`.

        The preset `syntactic` sets the weights of the semantic biases to 0, and only `corpus` loads
        asp/corpus. A file's `reweight` facts override the preset's weights and those of earlier files.
        """
        if preset not in PRESETS:
            raise InputError(f"unknown prior '{preset}'{format_suggestion(preset, PRESETS)}")
        paths = {
            path.resolve(): path.resolve()
            for path in _list_asp_files(ASP_DIRECTORY)
            if path not in CORE_FILES
            and (preset == "corpus" or CORPUS_DIRECTORY not in path.resolve().parents)
        }
        for path in _expand_paths(biases):
            paths.setdefault(path.resolve(), path)
        files = tuple(map(read_bias_file, paths.values()))
        declared_weights: dict[str, float] = {}
        locations: dict[str, str] = {}
        for file in files:
            for bias in file.biases:
                if bias.name in locations:
                    reason = f"the bias '{bias.name}' is already declared at {locations[bias.name]}"
                    raise InputError(reason, str(file.path), bias.line)
                locations[bias.name] = f"{file.path}:{bias.line}"
                is_lesioned = preset == "syntactic" and SEMANTIC_DIRECTORY in file.path.parents
                declared_weights[bias.name] = 0.0 if is_lesioned else bias.weight
        for file in files:
            for name, weight, line in file.reweights:
                if name not in declared_weights:
                    reason = f"no bias is named '{name}'{format_suggestion(name, declared_weights)}"
                    raise InputError(reason, str(file.path), line)
                declared_weights[name] = weight
        return cls(files, declared_weights).replace_weights(weights or {})

    @property
    def semantic(self) -> tuple[str, ...]:
        """The names of the biases that the syntactic preset lesions."""
        return tuple(
            bias.name
            for file in self.files
            if SEMANTIC_DIRECTORY in file.path.parents
            for bias in file.biases
        )

    @property
    def graded(self) -> frozenset[str]:
        """The names of the biases that are declared `per_violation`."""
        return frozenset(bias.name for file in self.files for bias in file.biases if bias.is_graded)

    @property
    def has_user_biases(self) -> bool:
        return any(file.path.parent not in BUILT_IN_DIRECTORIES for file in self.files)

    def replace_weights(self, weights: Mapping[str, float]) -> Prior:
        """Return a copy in which the biases named in `weights` have those weights."""
        for name in weights:
            if name not in self.weights:
                raise InputError(f"no bias is named '{name}'{format_suggestion(name, self.weights)}")
        return replace(
            self,
            weights={
                **self.weights,
                **{name: validate_weight(name, weight) for name, weight in weights.items()},
            },
        )

    def compute_log_prior(self, penalties: Penalties) -> float:
        """Return the unnormalised log P(theory): Pouncy & Gershman (2022), Eq. 4."""
        return math.fsum(weight * (1 - penalties.get(name, 0)) for name, weight in self.weights.items())

    def get_asp_rules(self) -> list[str]:
        """Return the rules of each bias file, to ground with the vocabulary."""
        return [file.rules for file in self.files]

    def get_weight_facts(self) -> list[str]:
        """Return the non-zero weights, as the `cost/2` facts of asp/core/score.lp."""
        return [f"cost({name},{round(weight * 1000)})." for name, weight in self.weights.items() if weight]


def _expand_paths(paths: PathLike | Iterable[PathLike]) -> Iterable[Path]:
    for path in map(Path, as_list(paths)):
        files = _list_asp_files(path) if os.path.isdir(path) else [path] if os.path.exists(path) else []
        if not files:
            raise InputError("no such bias file, or directory of .lp files", str(path))
        yield from files


def _list_asp_files(directory: Path) -> list[Path]:
    """Return the .lp files under `directory`, except hidden ones, which editors and archives create."""
    paths = (path for path in directory.rglob("*") if path.suffix.lower() == ".lp")
    return sorted(
        path for path in paths if not any(part[0] == "." for part in path.relative_to(directory).parts)
    )
