"""Convert clingo's syntax tree of a user's ASP to clauses.

Only rules that define an atom are accepted, so that each theory has exactly one verdict.
"""

from collections.abc import Iterable

from clingo import SymbolType, ast
from clingo.ast import ASTType

from tbrl.errors import InputError, sanitize_text
from tbrl.prior.compiler.arithmetic import INTERVAL, Operand, UndefinedArithmeticError, apply_operator
from tbrl.prior.compiler.clauses import Aggregate, AggregateElement, AspLiteral, AspTerm, Clause
from tbrl.prior.compiler.source_validation import AspSource
from tbrl.prior.encoder import quote_string
from tbrl.prior.solver import OPERATION_NODE

_BINARY_OPERATORS = {
    "And": "&",
    "Or": "?",
    "XOr": "^",
    "Plus": "+",
    "Minus": "-",
    "Multiplication": "*",
    "Division": "/",
    "Modulo": "\\",
    "Power": "**",
}
_UNARY_TEMPLATES = {"Minus": "-{}", "Negation": "~{}", "Absolute": "|{}|"}
_RELATIONS = {
    "Equal": "=",
    "NotEqual": "!=",
    "LessThan": "<",
    "LessEqual": "<=",
    "GreaterThan": ">",
    "GreaterEqual": ">=",
}
_AGGREGATE_FUNCTIONS = {"Count": "#count", "Sum": "#sum", "SumPlus": "#sum+", "Min": "#min", "Max": "#max"}
_IGNORED_STATEMENTS = (
    ASTType.Comment,
    ASTType.Defined,
    ASTType.ShowSignature,
    ASTType.ShowTerm,
    ASTType.Definition,
)
_NO_UNIQUE_VERDICT = "so a theory would not have exactly one verdict"


class ClauseList:
    """The rules of an AspSource, with pools expanded and each `#const` replaced by its value."""

    def __init__(self, source: AspSource) -> None:
        self.source = source
        self._constants: dict[str, ast.AST] = {}
        self._location = ""
        rules = []
        for statement in source.parse_statements():
            node_type = statement.ast_type
            if node_type == ASTType.Rule:
                rules.append(statement)
            elif node_type == ASTType.Definition:
                self._constants[statement.name] = statement.value
            elif node_type == ASTType.Minimize:
                raise self.make_error(
                    "a bias gets its weight from bias(Name, Weight), not by optimisation", statement
                )
            elif node_type not in _IGNORED_STATEMENTS and str(statement) != "#program base.":
                raise self.make_error(f"{str(statement).split()[0]} has no meaning in a bias file", statement)
        # Evaluate constant arithmetic before clingo does, because MIN_INTEGER / -1 would crash it.
        for value in self._constants.values():
            try:
                self._convert_term(value)
            except RecursionError:
                source.check_variables()
                raise self.make_error("this constant is nested too deeply", value) from None
        self.all: list[Clause] = []
        for rule in rules:
            self._location = self.format_location(rule)
            try:
                self.all += map(self._convert_rule, rule.unpool())
            except RecursionError:
                raise self.make_error("this rule is nested too deeply", rule) from None
        source.check_variables()

    def format_location(self, node: ast.AST) -> str:
        """Return the file and line of `node`, as a term."""
        line = self.source.get_line_number(node.location.begin.line)
        return f"({quote_string(sanitize_text(self.source.file))},{line})"

    def make_error(self, reason: str, culprit: ast.AST | AspTerm) -> InputError:
        begin = (culprit.node if isinstance(culprit, AspTerm) else culprit).location.begin
        return self.source.make_error(reason, begin.line, begin.column)

    def _convert_rule(self, rule: ast.AST) -> Clause:
        head = rule.head
        if head.ast_type != ASTType.Literal:
            raise self.make_error(f"this rule makes a choice, {_NO_UNIQUE_VERDICT}", rule)
        literal = self._convert_literal(head)
        if literal.sign or not literal.atom:
            suggestion = "derive violated(Name, Why) instead, with a large weight"
            raise self.make_error(
                f"this constraint excludes theories, {_NO_UNIQUE_VERDICT}: {suggestion}", rule
            )
        literals, aggregates = [], []
        for body_literal in rule.body:
            if body_literal.ast_type == ASTType.ConditionalLiteral:
                aggregates.append(
                    Aggregate("", (self._convert_element(body_literal),), "", (), is_monotone=False)
                )
            elif body_literal.atom.ast_type in (ASTType.Aggregate, ASTType.BodyAggregate):
                aggregates.append(self._convert_aggregate(body_literal.atom, "not " * body_literal.sign))
            else:
                literals.append(self._convert_literal(body_literal))
        return Clause(literal.atom, tuple(literals), tuple(aggregates), self._location)

    def _convert_aggregate(self, node: ast.AST, sign: str) -> Aggregate:
        has_function = node.ast_type == ASTType.BodyAggregate
        function = _AGGREGATE_FUNCTIONS[ast.AggregateFunction(node.function).name] if has_function else ""
        left, right = node.left_guard, node.right_guard
        opening = self._convert_term(left.term).to_asp() + _get_relation(left) if left else ""
        closing = _get_relation(right) + self._convert_term(right.term).to_asp() if right else ""
        lower_bounds = (not left or _get_relation(left)[0] == "<") and (
            not right or _get_relation(right)[0] == ">"
        )
        is_monotone = lower_bounds and not sign and function in ("", "#count", "#sum+")
        elements = tuple(map(self._convert_element, node.elements))
        guards = tuple(self._convert_term(guard.term) for guard in (left, right) if guard)
        return Aggregate(f"{sign}{opening}{function}{{", elements, "}" + closing, guards, is_monotone)

    def _convert_element(self, node: ast.AST) -> AggregateElement:
        condition = tuple(map(self._convert_literal, node.condition))
        if node.ast_type == ASTType.ConditionalLiteral:
            return AggregateElement((), self._convert_literal(node.literal), condition)
        return AggregateElement(tuple(map(self._convert_term, node.terms)), None, condition)

    def _convert_literal(self, node: ast.AST) -> AspLiteral:
        sign, atom = "not " * node.sign, node.atom
        node_type = atom.ast_type
        if node_type == ASTType.Comparison:
            terms = tuple(map(self._convert_term, (atom.term, *(guard.term for guard in atom.guards))))
            return AspLiteral(
                sign, None, terms, "{}" + "".join(_get_relation(guard) + "{}" for guard in atom.guards)
            )
        if node_type == ASTType.BooleanConstant:
            return AspLiteral(sign, None, (), str(atom))
        is_positive_atom = (
            node_type == ASTType.SymbolicAtom and atom.symbol.ast_type != ASTType.UnaryOperation
        )
        if is_positive_atom and (term := self._convert_term(atom.symbol)).shape == "function":
            return AspLiteral(sign, term, term.arguments)
        raise self.make_error("a bias uses only plain atoms; to negate one, write `not`", node)

    def _convert_term(self, node: ast.AST) -> AspTerm:
        node_type = node.ast_type
        if node_type == ASTType.Variable:
            return AspTerm("variable", node.name, (), node)
        if node_type == ASTType.Function:
            return AspTerm("function", node.name, tuple(map(self._convert_term, node.arguments)), node)
        if node_type == ASTType.SymbolicTerm:
            symbol = node.symbol
            if symbol.type == SymbolType.String:
                return AspTerm("string", symbol.string, (), node)
            if (text := str(symbol)) in self._constants:
                return self._convert_term(self._constants[text])
            return AspTerm("function" if symbol.type == SymbolType.Function else "number", text, (), node)
        if node_type == ASTType.UnaryOperation:
            template = _UNARY_TEMPLATES[ast.UnaryOperator(node.operator_type).name]
            operation = AspTerm(
                "operation", f"({template})", (self._convert_term(node.argument),), node, template[0]
            )
        else:
            operation = self._convert_binary_operation(node)
        if all(argument.is_constant for argument in operation.arguments):
            try:
                _evaluate_constant(operation)
            except UndefinedArithmeticError as error:
                raise self.make_error(str(error), node) from None
        return operation

    def _convert_binary_operation(self, node: ast.AST) -> AspTerm:
        left, right = operands = self._convert_term(node.left), self._convert_term(node.right)
        location = self._location.replace("{", "{{").replace("}", "}}")
        if node.ast_type == ASTType.Interval:
            return AspTerm(
                "operation", f"({{0}}..@count_interval({location},{{0}},{{1}}))", operands, node, INTERVAL
            )
        operator = _BINARY_OPERATORS[ast.BinaryOperator(node.operator_type).name]
        template = f"({{}}{operator}{{}})"
        if operator in "/\\" and not right.name.isdigit() and not (left.is_constant and right.is_constant):
            # MIN_INTEGER / -1 would crash clingo.
            tree = format_operation_node(operator, ["{}", "{}"])
            template = f"@evaluate_operation(({location},{node.location.end.column}),{tree})"
        return AspTerm("operation", template, operands, node, operator)


def format_operation_node(operator: str, operands: Iterable[str]) -> str:
    """Return an operation as an unevaluated term, for `@evaluate_operation` or `@diagnose_operation`."""
    return f"{OPERATION_NODE}({quote_string(operator)},{','.join(operands)})"


def _evaluate_constant(term: AspTerm) -> Operand:
    if term.operator:
        return apply_operator(term.operator, [_evaluate_constant(operand) for operand in term.arguments])
    return int(term.name) if term.shape == "number" and term.name[0] != "#" else term.to_asp()


def _get_relation(guard: ast.AST) -> str:
    return _RELATIONS[ast.ComparisonOperator(guard.comparison).name]
