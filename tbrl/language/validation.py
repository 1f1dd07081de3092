"""Check that a theory is playable. Mistakes that the reference engines tolerate are only warnings."""

from collections.abc import Collection, Iterator, Mapping
from difflib import get_close_matches

from tbrl.errors import InputError, InputWarning, SourceLocation, format_suggestion
from tbrl.language import limits
from tbrl.language.detection import CONTINUOUS_REFUSAL
from tbrl.language.hierarchy import get_hierarchy
from tbrl.language.printer import format_value
from tbrl.language.settings import as_name_tuple, get_parameters
from tbrl.language.theory import DIALECTS, EDGE, Kind, Rule, Termination, Theory, Value
from tbrl.language.vocabulary import Parameter, VocabularyEntry, get_vocabulary, is_continuous_name

_DIRECTIONS = ("UP", "DOWN", "LEFT", "RIGHT")
type Warnings = Iterator[InputWarning]


def validate(theory: Theory) -> tuple[InputWarning, ...]:
    """Return the theory's warnings, sorted by line, or raise InputError at its first error."""
    unique_warnings = {
        warning.args: warning for warning in (*theory.warnings, *_Validator(theory).check_theory())
    }
    return tuple(sorted(unique_warnings.values(), key=lambda warning: warning.line or 0))


def validate_statement(statement: Rule | Termination, theory: Theory) -> None:
    """Raise InputError if `statement` would cause an error or a warning in `theory`."""
    validator = _Validator(theory)
    for warning in (
        validator.check_rule(statement)
        if isinstance(statement, Rule)
        else validator.check_termination(statement)
    ):
        raise InputError(*warning.args)


class _Validator:
    """Each `check_` method yields its warnings and raises its errors. `validate_` methods only raise."""

    def __init__(self, theory: Theory) -> None:
        self.theory = theory
        self.dialect = theory.dialect
        self.vocabulary = get_vocabulary(theory.dialect)
        self.kinds = get_hierarchy(theory)

    def check_theory(self) -> Warnings:
        theory, root_source = self.theory, self.theory.source
        self.validate_grid_physics()
        yield from self.check_unused(
            theory.options,
            {*self.vocabulary.options, *self.vocabulary.display_options},
            "BasicGame",
            root_source,
        )
        self.validate_values(theory.options, self.vocabulary.options, "BasicGame", root_source)
        yield from self.check_sprite_set()
        yield from self.check_mapping()
        for rule in theory.rules:
            yield from self.check_rule(rule)
        for termination in theory.terminations:
            yield from self.check_termination(termination)
        if not theory.terminations:
            yield root_source.make_warning("the game has no termination, so it cannot be won")

    def validate_grid_physics(self) -> None:
        names = [(kind.sprite_class, kind.source) for kind in self.theory.kinds]
        for name, source in (*names, *((rule.effect, rule.source) for rule in self.theory.rules)):
            if name and is_continuous_name(name):
                raise source.make_error(f"the game uses {name}: {CONTINUOUS_REFUSAL}", name)

    def check_sprite_set(self) -> Warnings:
        for kind in self.theory.kinds:
            if kind.sprite_class is not None and kind.sprite_class not in self.vocabulary.classes:
                raise self.make_unknown_name_error("class", "classes", kind.sprite_class, kind.source)
        last_declarations = {kind.name: kind for kind in self.theory.kinds}
        for kind in self.theory.kinds:
            if last_declarations[kind.name] is kind:
                yield from self.check_kind(kind)
            else:
                reason = f"'{kind.name}' is declared again below, which replaces this line"
                yield kind.source.make_ignored_warning(reason)
        if not self.kinds.avatars:
            raise self.theory.source.make_error(
                "the game has no avatar: give one kind the class MovingAvatar"
            )

    def check_kind(self, kind: Kind) -> Warnings:
        resolved, source = self.kinds[kind.name], kind.source
        if kind.parent is not None and kind.parent not in (kind.name, *resolved.ancestors):
            raise source.make_error(f"the parent '{kind.parent}' is not declared before '{kind.name}'")
        ignores_case = "loose_reserved_words" in self.vocabulary.syntax
        if (kind.name.upper() if ignores_case else kind.name) in self.vocabulary.reserved_words:
            raise source.make_error(f"'{kind.name}' is a reserved word in the {self.dialect} dialect")
        if resolved.is_leaf and resolved.sprite_class is None:
            raise source.make_error(f"'{kind.name}' has no class, such as Passive or MovingAvatar")
        if kind.sprite_class not in (None, resolved.sprite_class):
            reason = f"in GVGAI a parent's class wins, so '{kind.name}' plays as {resolved.sprite_class}"
            yield source.make_ignored_warning(reason, kind.sprite_class)
        if kind.params.get("singleton") is True and kind.name not in resolved.singletons:
            reason = f"singleton=True is not inherited in the {self.dialect} dialect, so it is ignored"
            yield source.make_ignored_warning(reason, "singleton")
        classes = dict.fromkeys(self.kinds[name].sprite_class for name in resolved.members)
        entries = [self.vocabulary.classes[name] for name in classes if name]
        owner_name = resolved.sprite_class or f"'{kind.name}'"
        if resolved.is_leaf:
            self.validate_required(resolved.declared_params, entries[0].parameters, owner_name, source)
        accepted_names = self.vocabulary.display_parameters.union(*(entry.parameters for entry in entries))
        yield from self.check_unused(kind.params, accepted_names, owner_name, source)
        for entry in entries:
            self.validate_values(kind.params, entry.parameters, entry.name, source)
            self.validate_created_kinds(kind.params, entry, source)

    def check_mapping(self) -> Warnings:
        for character, names in self.theory.mapping:
            source = self.theory.mapping_sources.get(character, SourceLocation())
            for name in names:
                if name not in self.kinds:
                    if self.dialect == "paper":
                        raise source.make_error(self.format_unknown_kind(name), name)
                    yield source.make_warning(
                        f"{self.format_unknown_kind(name)}, so no level can use {character!r}", name
                    )

    def check_rule(self, rule: Rule) -> Warnings:
        kind_names = (
            [rule.patient] if rule.agent in self.vocabulary.reserved_words else [rule.patient, rule.agent]
        )
        undeclared_kind = next((name for name in kind_names if name not in self.kinds), None)
        if undeclared_kind is not None and "undeclared_kinds" not in self.vocabulary.syntax:
            raise rule.source.make_error(self.format_unknown_kind(undeclared_kind), undeclared_kind)
        entry = self.vocabulary.effects.get(rule.effect)
        if entry is None:
            raise self.make_unknown_name_error("effect", "effects", rule.effect, rule.source)
        if undeclared_kind is None:
            yield from self.check_parameters(rule, entry)
        elif undeclared_kind != EDGE:
            yield rule.source.make_ignored_warning(
                f"{self.format_unknown_kind(undeclared_kind)}, so the rule never fires", undeclared_kind
            )
        elif entry.properties:
            yield rule.source.make_ignored_warning(
                f"{EDGE} must come second in the {self.dialect} dialect, so the rule never fires",
                undeclared_kind,
            )

    def check_termination(self, termination: Termination) -> Warnings:
        entry = self.vocabulary.terminations.get(termination.condition)
        if entry is None:
            raise self.make_unknown_name_error(
                "termination", "terminations", termination.condition, termination.source
            )
        yield from self.check_parameters(termination, entry)

    def check_parameters(self, statement: Rule | Termination, entry: VocabularyEntry) -> Warnings:
        parameters = get_parameters(statement, self.dialect)
        for name in self.vocabulary.refused_parameters.intersection(statement.params):
            raise statement.source.make_error(f"the {self.dialect} dialect has no parameter '{name}'", name)
        self.validate_values(statement.params, parameters, entry.name, statement.source)
        self.validate_required(statement.params, parameters, entry.name, statement.source)
        self.validate_created_kinds(statement.params, entry, statement.source)
        yield from self.check_unused(statement.params, parameters, entry.name, statement.source)

    def validate_required(
        self,
        params: Collection[str],
        parameters: Mapping[str, Parameter],
        owner_name: str,
        source: SourceLocation,
    ) -> None:
        for name, parameter in parameters.items():
            if parameter.required and name not in params:
                unknown_key = next(
                    (key for key in params if key not in {*parameters, *self.vocabulary.display_parameters}),
                    None,
                )
                detail = f", and has no parameter '{unknown_key}'" if unknown_key else ""
                raise source.make_error(
                    f"{owner_name} needs {parameter.spelling}={detail}", unknown_key or owner_name
                )

    def check_unused(
        self,
        params: Collection[str],
        accepted_names: Collection[str],
        owner_name: str,
        source: SourceLocation,
    ) -> Warnings:
        for name in params:
            if name not in accepted_names:
                reason = (
                    f"'{name}' is ignored: {owner_name} has no such parameter in the {self.dialect} dialect"
                )
                display_only = {*self.vocabulary.display_parameters, *self.vocabulary.display_options} - set(
                    self.vocabulary.options
                )
                close_matches = get_close_matches(name, {*accepted_names, *display_only}, n=1)
                make_warning = (
                    source.make_warning
                    if name in self.vocabulary.inert_parameters or display_only.intersection(close_matches)
                    else source.make_ignored_warning
                )
                yield make_warning(reason + format_suggestion(name, accepted_names), name)

    def validate_values(
        self,
        params: Mapping[str, Value],
        parameters: Mapping[str, Parameter],
        owner_name: str,
        source: SourceLocation,
    ) -> None:
        for key, value in params.items():
            if (parameter := parameters.get(key)) is None:
                continue
            if expected := _describe_mismatch(value, parameter):
                text = format_value(value)
                raise source.make_error(
                    f"{parameter.spelling} of {owner_name} must be {expected}, not '{text}'", text
                )
            if parameter.type == "effect" and value not in self.vocabulary.effects:
                raise self.make_unknown_name_error("effect", "effects", format_value(value), source)
            for name in as_name_tuple(value) if parameter.refers_to_kinds else ():
                if name not in self.kinds:
                    raise source.make_error(self.format_unknown_kind(name), name)

    def validate_created_kinds(
        self, params: Mapping[str, Value], entry: VocabularyEntry, source: SourceLocation
    ) -> None:
        """Raise InputError if the class or effect `entry` would create a kind that it cannot instantiate."""
        for key, value in params.items():
            if (
                ("makes", key) not in entry.get_properties(params)
                or ("picks", key) in entry.properties
                or key not in entry.parameters
            ):
                continue
            for kind in (self.kinds[name] for name in as_name_tuple(value)):
                if kind.is_abstract:
                    raise source.make_error(
                        f"cannot create '{kind.name}', which only groups other kinds", key
                    )
                if self.dialect == "paper" and kind.is_avatar:
                    raise source.make_error("in the paper's dialect, nothing can turn into the avatar", key)

    def format_unknown_kind(self, name: str) -> str:
        return f"unknown kind '{name}'{format_suggestion(name, self.kinds)}"

    def make_unknown_name_error(
        self, category: str, table: str, name: str, source: SourceLocation
    ) -> InputError:
        """Return the error for a `name` that is not in the Vocabulary attribute `table`."""
        dialects = [dialect for dialect in DIALECTS if name in getattr(get_vocabulary(dialect), table)]
        if dialects:
            owners = " and ".join(filter(None, [", ".join(dialects[:-1]), dialects[-1]]))
            advice = f"it belongs to {owners}; `BasicGame dialect={dialects[0]}` selects that"
            return source.make_error(f"the {self.dialect} dialect has no {category} '{name}': {advice}", name)
        return source.make_error(
            f"unknown {category} '{name}'{format_suggestion(name, getattr(self.vocabulary, table))}", name
        )


def _describe_mismatch(value: Value, parameter: Parameter) -> str | None:
    """Return a description of the expected value if `value` is invalid for `parameter`, or else None."""
    number = value if isinstance(value, int | float) and not isinstance(value, bool) else None
    match parameter.type:
        case "kind" | "effect":
            return None if isinstance(value, str) else f"one {parameter.type}"
        case "kinds":
            return None if value and isinstance(value, str | tuple) else "a list of kinds"
        case "boolean":
            return None if isinstance(value, bool) else "True or False"
        case "direction":
            return None if value in _DIRECTIONS else "UP, DOWN, LEFT or RIGHT"
        case "number" if number is None:
            return "a number"
        case "integer" | "count" if not isinstance(number, int):
            return "an integer"
    minimum = 0 if parameter.type == "count" else -limits.MAX_MAGNITUDE
    in_range = number is not None and minimum <= number <= limits.MAX_MAGNITUDE
    return None if in_range else f"between {minimum:,} and {limits.MAX_MAGNITUDE:,}"
