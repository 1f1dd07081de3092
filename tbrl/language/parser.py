"""Parse the text of a game into a Theory. Only syntax is checked, so an ill-formed theory parses."""

import re
from collections.abc import Sized
from typing import NamedTuple

from tbrl.errors import InputWarning, SourceLocation, format_suggestion
from tbrl.language import limits
from tbrl.language.detection import DEFAULT_DIALECT, detect_dialect, parse_dialect, parse_root
from tbrl.language.settings import as_name_tuple, get_effect_properties, get_parameters
from tbrl.language.syntax import LineCategory, iterate_code_lines, parse_code_line
from tbrl.language.theory import EDGE, TIME, Dialect, Kind, Params, Rule, Termination, Theory
from tbrl.language.validation import validate_statement
from tbrl.language.vocabulary import get_canonical_names, get_kind_parameters, get_vocabulary

SECTIONS: dict[str, LineCategory] = {
    "SpriteSet": "kind",
    "LevelMapping": "mapping",
    "InteractionSet": "rule",
    "TerminationSet": "termination",
}
_RESOURCE_PARAMETERS = ("resource", "ammo")
_MISSPELT_BOOLEAN = re.compile(r"(?<=\s)([^\s>=,]+)\s*=\s*(?!True|False)((?i:true|false))(?=\s|$)")


DEFAULT_FILE = "<text>"


def parse(text: str, file: str = DEFAULT_FILE, dialect: Dialect | None = None) -> Theory:
    """Parse a game description. `dialect` overrides the declared or detected dialect."""
    lines = list(iterate_code_lines(text, file))
    if not lines:
        raise SourceLocation(file, 1).make_error("the file contains no game")
    root_params, source = parse_root(lines), lines[0][1]
    if dialect is None:
        dialect = detect_dialect(lines) or DEFAULT_DIALECT
    section_parser = _SectionParser(parse_dialect(dialect, SourceLocation()))
    for code_line in lines[root_params is not None :]:
        section_parser.parse_line(*code_line)
    section_parser.declare_resources()
    return Theory(
        dialect=section_parser.dialect,
        kinds=tuple(section_parser.kinds),
        rules=tuple(section_parser.rules),
        terminations=tuple(section_parser.terminations),
        mapping=tuple(section_parser.mapping.items()),
        options=Params(
            {key: value for key, value in (root_params or {}).items() if key not in ("dialect", "unlisted")}
        ),
        source=source,
        mapping_sources=section_parser.mapping_sources,
        warnings=tuple(section_parser.warnings),
    )


def parse_line(text: str, theory: Theory, file: str = "<line>") -> Rule | Termination:
    """Parse one statement about the kinds of `theory`. Anything that would be a warning is an error."""
    lines = list(iterate_code_lines(text, file))
    if len(lines) != 1:
        raise SourceLocation(file, 1).make_error(
            "expected one rule or termination, such as `box avatar > bounceForward`"
        )
    code, source = lines[0]
    statement: Rule | Termination
    if _infer_category(code) == "termination":
        statement = _parse_termination(code, source)
    else:
        statement, *extra_rules = _parse_rules(code, source, theory.dialect)
        if extra_rules:
            raise source.make_error("expected one rule, on two kinds", extra_rules[0].agent)
    validate_statement(statement, theory)
    return statement


class _EnclosingLine(NamedTuple):
    """A line that later, more deeply indented lines are nested under."""

    category: LineCategory
    indent: int
    name: str
    line_number: int | None


class _SectionParser:
    """Accumulates the lines below BasicGame, section by section."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self._vocabulary = get_vocabulary(dialect)
        self.kinds: list[Kind] = []
        self.rules: list[Rule] = []
        self.terminations: list[Termination] = []
        self.mapping: dict[str, tuple[str, ...]] = {}
        self.mapping_sources: dict[str, SourceLocation] = {}
        self.warnings: list[InputWarning] = []
        self._section: LineCategory | None = None
        self._heading_indent = -1
        self._enclosing_lines: list[_EnclosingLine] = []
        self._first_children: dict[int | None, _EnclosingLine] = {}

    def parse_line(self, code: str, source: SourceLocation) -> None:
        expanded_code = code.expandtabs(self._vocabulary.tab_width)
        indent = len(expanded_code) - len(expanded_code.lstrip())
        heading = code.strip().removesuffix(":")
        if heading in SECTIONS:
            self._section, self._heading_indent, self._enclosing_lines = SECTIONS[heading], indent, []
            self._first_children = {}
            return
        if heading.isalpha() and self._section != "termination":
            raise source.make_error(f"unknown section '{heading}'{format_suggestion(heading, SECTIONS)}")
        category = self._section or _infer_category(code)
        is_outdented = any(indent <= self._heading_indent < line.indent for line in self._enclosing_lines[:1])
        self._enclosing_lines = [
            line for line in self._enclosing_lines if line.indent < indent and line.category == category
        ]
        parent = self._enclosing_lines[-1] if self._enclosing_lines else None
        self._enclosing_lines.append(
            _EnclosingLine(category, indent, code.partition(">")[0].strip(), source.line)
        )
        if "aligned_siblings" in self._vocabulary.syntax and not is_outdented:
            self._validate_alignment(self._enclosing_lines[-1], parent, source)
        if "exact_booleans" in self._vocabulary.syntax and category != "mapping":
            code = _MISSPELT_BOOLEAN.sub(lambda match: self._read_misspelt_boolean(match, source), code)

        if category == "kind":
            name, sprite_class, params = parse_code_line(code, "kind", source)
            self.kinds.append(Kind(name, sprite_class, params, parent.name if parent else None, source))
            _check_limit(self.kinds, limits.MAX_KINDS, "kinds", source)
            _check_limit(self._enclosing_lines, limits.MAX_NESTING_DEPTH, "levels of nesting", source)
        elif self.dialect != "paper" and (parent or is_outdented):
            problem = (
                f"is indented under line {parent.line_number}"
                if parent
                else "is not indented under its section"
            )
            self._skip_line(problem, source)
        elif category == "mapping":
            character, names = parse_code_line(code, "mapping", source)
            self.mapping[character], self.mapping_sources[character] = names, source
        elif category == "termination":
            self.terminations.append(_parse_termination(code, source))
            _check_limit(self.terminations, limits.MAX_TERMINATIONS, "terminations", source)
        elif "optional_arrow" in self._vocabulary.syntax and ">" not in code:
            self._skip_line("has no '>'", source)
        else:
            self.rules += _parse_rules(code, source, self.dialect)
            _check_limit(self.rules, limits.MAX_RULES, "rules", source)

    def declare_resources(self) -> None:
        """Declare each resource that has no kind as a Resource, if the dialect allows such resources."""
        if "undeclared_kinds" not in self._vocabulary.syntax:
            return
        declared_names = {*self._vocabulary.implicit_classes, *(kind.name for kind in self.kinds)}
        given_names = {
            arguments[1]
            for rule in self.rules
            for functor, *arguments in get_effect_properties(rule, self.dialect)
            if functor == "gives"
        }
        uses = [(kind.params, kind.source) for kind in self.kinds]
        uses += [
            (rule.params, rule.source)
            for rule in self.rules
            if "resource" in get_parameters(rule, self.dialect)
        ]
        default_limit = self._vocabulary.classes["Resource"].parameters["limit"].default
        for params, source in uses:
            for name in (
                name for key in _RESOURCE_PARAMETERS if key in params for name in as_name_tuple(params[key])
            ):
                if name in declared_names:
                    continue
                suggestion = format_suggestion(name, declared_names)
                if name not in given_names:
                    reason = f"the resource '{name}' has no kind, and no rule gives it{suggestion}"
                    self.warnings.append(source.make_ignored_warning(reason, name))
                elif default_limit is not None:
                    reason = f"the resource '{name}' has no kind, so its limit is {default_limit}{suggestion}"
                    self.warnings.append(source.make_warning(reason, name))
                declared_names.add(name)
                self.kinds.append(Kind(name, "Resource", source=source))
                _check_limit(self.kinds, limits.MAX_KINDS, "kinds", source)

    def _validate_alignment(
        self, line: _EnclosingLine, parent: _EnclosingLine | None, source: SourceLocation
    ) -> None:
        sibling = self._first_children.setdefault(parent.line_number if parent else None, line)
        if sibling.indent != line.indent:
            raise source.make_error(
                f"this line is indented by {line.indent} columns and its sibling on line "
                f"{sibling.line_number} by {sibling.indent}: in the {self.dialect} dialect they must line up"
            )

    def _read_misspelt_boolean(self, match: re.Match[str], source: SourceLocation) -> str:
        """Return the parameter as the reference engine reads it: as text, which is true but is not `True`."""
        key, text = match.groups()
        if key.rstrip("0123456789") in get_kind_parameters():
            return match[0]
        value = key != "singleton"
        if value != (text.lower() == "true"):
            reason = (
                f"only True and False are booleans in the {self.dialect} dialect, so {key}={text} acts as"
            )
            self.warnings.append(source.make_ignored_warning(f"{reason} {value}", text))
        return f"{key}={value}".ljust(len(match[0]))

    def _skip_line(self, problem: str, source: SourceLocation) -> None:
        self.warnings.append(source.make_ignored_warning(f"this line {problem}, so it is skipped"))


def _infer_category(code: str) -> LineCategory:
    """Return the category of a line that is not under a section heading."""
    left, arrow, _ = code.partition(">")
    if arrow:
        return "kind" if len(left.split()) == 1 else "rule"
    return "termination" if re.match(r"\s*\S+(\s*$|\s+[^\s=]+\s*=)", code) else "rule"


def _parse_rules(code: str, source: SourceLocation, dialect: Dialect) -> list[Rule]:
    first, targets, effect, declared_params = parse_code_line(code, "rule", source)
    vocabulary = get_vocabulary(dialect)
    effect = vocabulary.effect_aliases.get(effect, effect)
    canonical_names = get_canonical_names(effect)
    params = Params({canonical_names.get(key, key): value for key, value in declared_params.items()})
    pairs = [(first, target) for target in targets]
    if "loose_reserved_words" in vocabulary.syntax:
        pairs = [_order_reserved_last(*pair) for pair in pairs]
    return [Rule(patient, agent, effect, params, source) for patient, agent in pairs]


def _order_reserved_last(first: str, second: str) -> tuple[str, str]:
    """Return (patient, agent). GVGAI accepts `EOS` and `TIME` in either position and in any case."""
    if second.upper() in (EDGE, TIME):
        return first, second.upper()
    return (second, first.upper()) if first.upper() in (EDGE, TIME) else (first, second)


def _parse_termination(code: str, source: SourceLocation) -> Termination:
    condition, params = parse_code_line(code, "termination", source)
    return Termination(condition, params, source)


def _check_limit(items: Sized, limit: int, item_name: str, source: SourceLocation) -> None:
    if len(items) > limit:
        raise source.make_error(f"more than the limit of {limit:,} {item_name}")
