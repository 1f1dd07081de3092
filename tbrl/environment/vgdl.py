"""A VGDL game as an environment, which hides kind names, classes and rules that have not fired."""

from collections.abc import Callable, Container, Iterable, Mapping

from tbrl.engine import Game, Report, State
from tbrl.environment.anonymizer import Anonymizer, declare_class, list_non_avatar_leaves
from tbrl.environment.observation import Observation
from tbrl.environment.observation_modes import OBSERVATION_MODES, ObservationModeName
from tbrl.language import (
    EDGE,
    TIME,
    Kind,
    Rule,
    Termination,
    get_effect_properties,
    get_hierarchy,
    get_named_kinds,
    rename_kinds,
)
from tbrl.language.settings import as_name_tuple


class VgdlEnvironment:
    """One level of `game`, observed through the observation mode that `observe` names."""

    state: State
    report: Report
    """The engine's report of the last step."""

    def __init__(self, game: Game, anonymizer: Anonymizer, observe: ObservationModeName = "rules") -> None:
        self.game, self._anonymizer, self._mode = game, anonymizer, OBSERVATION_MODES[observe]
        self._given_classes: dict[str, Kind] = {}
        self._kinds = get_hierarchy(game.theory)

    def reset(self, seed: int) -> Observation:
        self.state, self.report = self.game.reset(seed=seed), Report((), (), ())
        self._sprite_id_cache: dict[str, tuple[list[list[float]], list[int]]] = {}
        return self._build_observation()

    def step(self, action: str) -> Observation:
        self.state, self.report = self.game.trace(self.state, action)
        return self._build_observation()

    def list_revealed_statements(self) -> list[Rule | Termination]:
        """Return the statements that the last step revealed in full, in the game's own names."""
        dialect = self.game.theory.dialect
        rules = [firing.instance for firing in dict.fromkeys(self.report.fired)]
        revealed_rules = [rule for rule in rules if self._mode.is_rule_revealed(rule, dialect)]
        return [*revealed_rules, *self._observe_terminations()]

    def _observe_terminations(self) -> tuple[Termination, ...]:
        return self.report.goals if self._mode.reveals_terminations else ()

    def _build_observation(self) -> Observation:
        theory, level, state, anonymizer = self.game.theory, self.game.level, self.state, self._anonymizer
        sprites = state.sprites()
        anonymizer.add_kinds(sprites, self._get_colour)
        fired = [firing.instance for firing in dict.fromkeys(self.report.fired)]
        satisfied_terminations = self._observe_terminations()
        avatar = next((kind for kind in sprites if self._kinds[kind].is_avatar), None)
        has_dynamic_kinds = theory.dialect != "paper"
        rules = self._anonymize_statements(
            filter(None, (self._mode.observe_rule(rule, theory.dialect) for rule in fired)),
            self._anonymize_kind,
        )
        terminations = self._anonymize_statements(
            satisfied_terminations, lambda name: anonymizer.anonymize_counted_kind(name, theory)
        )
        reveals_sprites = has_dynamic_kinds and self._mode.reveals_rules
        if reveals_sprites:
            self._reveal_classes(avatar, fired)
        groups = {
            anonymizer.ids[name]: tuple(sorted(map(anonymizer.anonymize_name, leaves)))
            for termination in satisfied_terminations
            for name in get_named_kinds(termination, theory.dialect)
            if len(leaves := list_non_avatar_leaves(name, theory)) > 1
        }
        return Observation(
            level.width,
            level.height,
            sprites={
                anonymizer.ids[kind]: positions
                for kind, positions in sorted(sprites.items(), key=lambda item: anonymizer.ids[item[0]])
            },
            resources={anonymizer.anonymize_name(kind): count for kind, count in state.resources().items()},
            colours={
                kind_id: self._get_colour(name)
                for kind_id, name in sorted(anonymizer.names.items())
                if name not in self._kinds or self._kinds[name].sprite_class
            },
            avatar=avatar and anonymizer.ids[avatar],
            score=state.score,
            outcome=state.outcome,
            fired=rules,
            terminations=terminations,
            groups=groups,
            sprite_ids=self._get_sprite_ids(sprites) if reveals_sprites else {},
            orientation=state.get_orientation() if has_dynamic_kinds else (0, 0),
            given_classes=dict(self._given_classes),
            is_anonymous=True,
        )

    def _get_sprite_ids(self, sprites: Mapping[str, list[list[float]]]) -> dict[str, list[int]]:
        """Return each kind's sprite ids. The engine is queried only for kinds whose positions changed."""
        changed_kinds = [
            kind
            for kind, positions in sprites.items()
            if positions != self._sprite_id_cache.get(kind, ((),))[0]
        ]
        self._sprite_id_cache = {
            kind: self._sprite_id_cache[kind] for kind in sprites if kind not in changed_kinds
        }
        self._sprite_id_cache |= {
            kind: (sprites[kind], ids) for kind, ids in self.state.get_sprite_ids(changed_kinds).items()
        }
        return {self._anonymizer.ids[kind]: ids for kind, (_, ids) in self._sprite_id_cache.items()}

    def _reveal_classes(self, avatar: str | None, fired: Iterable[Rule]) -> None:
        """Reveal the avatar's and its projectile's classes, and each changed resource's limit and value."""
        kinds, dialect = self._kinds, self.game.theory.dialect
        if avatar and self._anonymizer.ids[avatar] not in self._given_classes:
            self._reveal_class(avatar, ("stype",))
            for projectile in as_name_tuple(kinds[avatar].settings.get("stype", ())):
                self._reveal_class(kinds[projectile].leaves[0], None)
        for property_name, *arguments in (
            effect_property for rule in fired for effect_property in get_effect_properties(rule, dialect)
        ):
            if (
                property_name == "gives"
                and arguments[1] in kinds
                and ("resource",) in kinds[arguments[1]].properties
            ):
                self._reveal_class(arguments[1], ("limit", "value"))

    def _reveal_class(self, name: str, keys: Container[str] | None) -> None:
        kind_id = self._anonymizer.anonymize_name(name)
        if kind_id not in self._given_classes:
            self._given_classes[kind_id] = declare_class(
                kind_id, self._kinds[name], self.game.theory.dialect, self._anonymize_kind, keys
            )

    def _anonymize_statements[S: Rule | Termination](
        self, statements: Iterable[S], anonymize_kind: Callable[[str], str]
    ) -> tuple[S, ...]:
        """Return `statements` anonymized, and sorted in the `paper` dialect, which ignores their order."""
        theory = self.game.theory
        if theory.dialect == "paper":
            statements = sorted(
                statements,
                key=lambda statement: _get_sort_key(
                    rename_kinds(statement, theory, lambda name: self._anonymizer.ids.get(name, ""))
                ),
            )
        return tuple(
            dict.fromkeys(rename_kinds(statement, theory, anonymize_kind) for statement in statements)
        )

    def _anonymize_kind(self, name: str) -> str:
        """Return the id of `name`, or of its first leaf if it is a parent. EOS and TIME are unchanged."""
        if name not in self._kinds and name in (EDGE, TIME):
            return name
        return self._anonymizer.anonymize_name(self._kinds[name].leaves[0] if name in self._kinds else name)

    def _get_colour(self, name: str) -> str | None:
        return self._kinds[name].colour if name in self._kinds else None


def _get_sort_key(statement: Rule | Termination) -> str:
    """Return a key that depends only on the statement's values, since the order affects seeded runs."""
    if isinstance(statement, Rule):
        return repr((statement.patient, statement.agent, statement.effect, dict(statement.params)))
    return repr((statement.condition, dict(statement.params)))
