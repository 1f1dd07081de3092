"""Interruptible grounding and solving with clingo, under a limit on ground instances."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

import clingo

from tbrl.errors import InputError
from tbrl.prior.compiler.arithmetic import (
    INTEGER_RANGE,
    MAX_INTEGER,
    MIN_INTEGER,
    Operand,
    UndefinedArithmeticError,
    apply_operator,
)
from tbrl.process import defer_interrupts, run_interruptibly

ASP_DIRECTORY = Path(str(files("tbrl") / "asp"))
SEMANTIC_DIRECTORY = (ASP_DIRECTORY / "biases" / "semantic").resolve()
CORPUS_DIRECTORY = (ASP_DIRECTORY / "corpus").resolve()
"""The output of `tbrl learn-prior`, which only the preset `corpus` loads."""
BUILT_IN_DIRECTORIES = (
    SEMANTIC_DIRECTORY,
    (ASP_DIRECTORY / "biases" / "syntactic").resolve(),
    CORPUS_DIRECTORY,
)
TABLES = tuple(sorted((ASP_DIRECTORY / "vgdl").glob("*.lp")))
_CORE_NAMES = "theory signatures space evidence options choices score base_rates goal_relevance provenance"
_CORE_PATHS = tuple(ASP_DIRECTORY / "core" / f"{name}.lp" for name in _CORE_NAMES.split())
THEORY, SIGNATURES, SPACE, EVIDENCE, OPTIONS, CHOICES, SCORE, BASE_RATES, GOAL_RELEVANCE, PROVENANCE = (
    _CORE_PATHS
)
QUERIES = ASP_DIRECTORY / "core" / "queries.lp"
FORWARD, REVERSE, LINKS = (
    ASP_DIRECTORY / "chains" / f"{name}.lp" for name in ("forward", "reverse", "links")
)
VOCABULARY = (*TABLES, THEORY, FORWARD, REVERSE)
"""The files that define the predicates that biases read."""
CORE_FILES = frozenset((*VOCABULARY, LINKS, QUERIES, *_CORE_PATHS))
"""Every other file under asp/ is a bias file."""

MAX_THEORY_INSTANCES = 200_000
"""The maximum number of ground instances of the biases for one theory."""
MAX_SPACE_INSTANCES = 2_000_000
"""The same limit for a space of theories."""

ERROR_PREDICATE = "_undefined"
"""`_undefined(CheckId, Reason)`: an operation has no result. An id's first element is `(File, Line)`."""
WEIGHT_PREDICATE = "_summand"
"""`_summand(SumId, Tuple)`: a ground #sum has this tuple."""
OPERATION_NODE = "_operation"
"""`_operation(Operator, Operand, ...)`: an operation that clingo leaves unevaluated."""

type GroundTerm = int | str | tuple[Any, ...]
"""A ground term. A `str` is a string; `win` is `("win",)`, and `kind("box")` is `("kind", "box")`."""

MESSAGE_PATTERN = re.compile(
    r"^(?P<file>.*?):(?P<line>\d+):(?P<column>\d+)[-:\d]*: (?P<level>error|info|note): (?P<reason>.*)$",
    re.MULTILINE,
)
_ZERO = clingo.Number(0)


class _GroundingContext:
    """The `@` functions that bias rules call during grounding: see `Clause.to_asp`."""

    def __init__(self, max_instances: int) -> None:
        self.limit = self.remaining = max_instances
        self.is_cancelled = False
        self.limit_error: InputError | None = None
        self._evaluation_counts: Counter[clingo.Symbol] = Counter()

    def count_instance(self, location: clingo.Symbol, *_: clingo.Symbol) -> clingo.Symbol:
        """Charge one ground instance to the limit, and return 0."""
        self.remaining -= 1
        if self.remaining < 0 or self.is_cancelled:
            self.limit_error = self._make_limit_error(location)
            raise RuntimeError  # clingo re-raises a copy that keeps only the exception type.
        return _ZERO

    def count_interval(
        self, location: clingo.Symbol, low: clingo.Symbol, high: clingo.Symbol
    ) -> clingo.Symbol:
        """Charge the size of the interval `low..high` to the limit, and return `high`."""
        if low.type == high.type == clingo.SymbolType.Number:
            self.remaining -= max(high.number - low.number, 0)
        self.count_instance(location)
        return high

    def evaluate_operation(self, check_id: clingo.Symbol, tree: clingo.Symbol) -> list[clingo.Symbol]:
        """Return the value of an operation, or no value if it is undefined."""
        try:
            return [clingo.Number(self._compute_value(check_id, tree))]
        except UndefinedArithmeticError:
            return []

    def diagnose_operation(self, check_id: clingo.Symbol, tree: clingo.Symbol) -> list[clingo.Symbol]:
        """Return the reason why an operation is undefined, or no value if it is defined."""
        try:
            self._compute_value(check_id, tree)
        except UndefinedArithmeticError as error:
            return [clingo.String(str(error))]
        return []

    def _compute_value(self, check_id: clingo.Symbol, tree: clingo.Symbol) -> int:
        """Evaluate `tree`. Each `check_id` has its own limit, so checks do not use up that of the rules."""
        self._evaluation_counts[check_id] = count = self._evaluation_counts[check_id] + 1
        if count > 2 * self.limit or self.is_cancelled:
            self.limit_error = self._make_limit_error(check_id.arguments[0])
            raise RuntimeError
        return int(_evaluate_tree(tree))

    def _make_limit_error(self, location: clingo.Symbol) -> InputError:
        return _locate_error(
            location,
            f"with this rule, the biases exceed the limit of {self.limit:,} ground instances: "
            "narrow its ranges, bound its recursion, or split it with a helper that has fewer variables",
        )


def _evaluate_tree(tree: clingo.Symbol) -> Operand:
    symbol_type = tree.type
    if symbol_type == clingo.SymbolType.Number:
        return tree.number
    if symbol_type != clingo.SymbolType.Function or tree.name != OPERATION_NODE:
        return str(tree)
    operator, *operands = tree.arguments
    return apply_operator(operator.string, [_evaluate_tree(operand) for operand in operands])


def _locate_error(location: clingo.Symbol, reason: str) -> InputError:
    file, line = location.arguments
    return InputError(reason, file.string, line.number)


def find_arithmetic_errors(control: clingo.Control) -> list[tuple[int, InputError]]:
    """Return each literal that holds in the theories where a bias's arithmetic fails, with its error."""
    atoms = sorted(
        (atom.symbol, atom.literal) for atom in control.symbolic_atoms.by_signature(ERROR_PREDICATE, 2)
    )
    return [
        (literal, _locate_error(check_id.arguments[0], reason.string))
        for symbol, literal in atoms
        for check_id, reason in [symbol.arguments]
        if literal
    ]


class ArithmeticMonitor:
    """Collects arithmetic errors from the models of one search, because clingo's callbacks must not raise."""

    def __init__(self, control: clingo.Control) -> None:
        self._candidates = find_arithmetic_errors(control)
        self._error: InputError | None = None

    def inspect_model(self, model: clingo.Model) -> None:
        errors = (error for literal, error in self._candidates if model.is_true(literal))
        self._error = self._error or next(errors, None)

    def raise_error(self) -> None:
        """Raise the first error that an inspected model has, if any."""
        if self._error:
            raise self._error


def _check_sums(control: clingo.Control) -> None:
    """Raise InputError if the positive or negative weights of a #sum can overflow. clingo wraps or aborts."""
    totals: Counter[tuple[clingo.Symbol, bool]] = Counter()
    for atom in control.symbolic_atoms.by_signature(WEIGHT_PREDICATE, 2):
        sum_id, terms = atom.symbol.arguments
        if (weight := terms.arguments[0]).type == clingo.SymbolType.Number:
            totals[sum_id, weight.number > 0] += weight.number
    for (sum_id, _), total in totals.items():
        if not MIN_INTEGER <= total <= MAX_INTEGER:
            reason = f"integer overflow in a #sum whose weights add up to {total:,}: {INTEGER_RANGE}"
            raise _locate_error(sum_id.arguments[0], reason)


@contextmanager
def report_cost_overflow() -> Iterator[None]:
    """Raise InputError if clingo cannot add up the costs of violations that always occur together."""
    try:
        yield
    except RuntimeError as error:
        if "weight too large" not in str(error):
            raise
        raise InputError(
            f"a graded bias costs more than the limit of {MAX_INTEGER // 1000:,} at once: lower its weight"
        ) from None


def get_vocabulary_version() -> tuple[int, ...]:
    """Return a cache key that changes whenever one of CORE_FILES is saved."""
    return tuple(path.stat().st_mtime_ns for path in sorted(CORE_FILES))


def ground_program(
    paths: Iterable[Path],
    program: Iterable[str] = (),
    options: Sequence[str] = (),
    *,
    max_instances: int = MAX_THEORY_INSTANCES,
    aspif: Path | None = None,
) -> clingo.Control:
    """Ground the files `paths` and the text `program`. With `aspif`, write the result to that file."""
    errors: list[str] = []
    control = clingo.Control(["--warn=none", *options], logger=lambda _, message: errors.append(message))
    if aspif:
        control.register_backend(clingo.BackendType.Aspif, str(aspif), replace=True)
    context = _GroundingContext(max_instances)
    try:
        with defer_interrupts():
            for path in paths:
                control.load(str(path))
            control.add("\n".join(program))
        run_interruptibly(lambda: control.ground(context=context))  # Grounding is not interruptible.
    except RuntimeError as error:
        if context.limit_error:
            raise context.limit_error from None
        if match := MESSAGE_PATTERN.search("\n".join(errors)):
            raise InputError(
                match["reason"], match["file"], int(match["line"]), int(match["column"])
            ) from None
        raise InputError(str(error)) from None
    finally:
        context.is_cancelled = True
    _check_sums(control)
    return control


def find_models(
    control: clingo.Control, assumptions: Sequence[int] = (), core: list[int] | None = None
) -> list[Sequence[clingo.Symbol]]:
    """Return the shown atoms of each model. If there is no model, extend `core` with an unsatisfiable core.

    Interrupts are deferred, so the search must be short.
    """
    models: list[Sequence[clingo.Symbol]] = []
    monitor = ArithmeticMonitor(control)

    def keep_model(model: clingo.Model) -> None:
        monitor.inspect_model(model)
        models.append(model.symbols(shown=True))

    with defer_interrupts():
        control.solve(assumptions, on_model=keep_model, on_core=None if core is None else core.extend)
    monitor.raise_error()
    return models


def ground_rules(paths: Iterable[Path], program: Iterable[str]) -> tuple[clingo.Control, list[str]]:
    """Ground a program over a space of theories, and return its control and its lines in aspif format."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        file = Path(directory, "program.aspif")
        control = ground_program(paths, [*program, "#show."], max_instances=MAX_SPACE_INSTANCES, aspif=file)
        find_models(control)
        lines = file.read_text(encoding="utf-8").split("\n")
    if lines[-2:] != ["0", ""]:  # clingo does not report a failed write.
        raise InputError("the ground program was only partly written: is the disk full?", str(file))
    return control, lines


def derive_atoms(paths: Iterable[Path], program: Iterable[str]) -> list[tuple[Any, ...]]:
    """Return the shown atoms of a program that has exactly one model, in clingo's symbol order."""
    shown = [symbol for model in find_models(ground_program(paths, program)) for symbol in model]
    cache: dict[clingo.Symbol, GroundTerm] = {}

    def convert_symbol(symbol: clingo.Symbol) -> Any:
        if symbol not in cache:
            if symbol.type == clingo.SymbolType.Function:
                cache[symbol] = ("-" * symbol.negative + symbol.name, *map(convert_symbol, symbol.arguments))
            elif symbol.type == clingo.SymbolType.String:
                cache[symbol] = symbol.string
            else:
                cache[symbol] = symbol.number if symbol.type == clingo.SymbolType.Number else (str(symbol),)
        return cache[symbol]

    return [convert_symbol(symbol) for symbol in sorted(shown)]
