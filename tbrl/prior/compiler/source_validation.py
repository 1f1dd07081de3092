"""Validation of user-written ASP text before clingo reads it, and parsing with located errors."""

import math
import re
import unicodedata

import clingo
from clingo import ast

from tbrl.errors import InputError, SourceLocation
from tbrl.language.syntax import split_lines
from tbrl.prior.solver import MESSAGE_PATTERN
from tbrl.process import defer_interrupts

MAX_NESTING_DEPTH = 50
MAX_ALTERNATIVES = 2_000
"""The maximum number of rules that the pools of one rule may expand to."""
MAX_QUERY_LENGTH = 10_000
_BODY_KEYWORDS = frozenset(["#count", "#sum", "#min", "#max", "#true", "#false", "#inf", "#sup"])
_BODY_ONLY_MESSAGE = "a query is only the body of one rule"
_STRING_PATTERN = r'"(?:[^\\"\n]|\\["\\n])*"'

_TOKEN_PATTERN = re.compile(
    rf"{_STRING_PATTERN}|%\*|%[^\n]*|#[a-z]+|[A-Za-z_][\w']*|\d+(?:\.\d+)?|\.\.|[^ \t\n]", re.ASCII
)
_COMMENT_DELIMITER_PATTERN = re.compile(r"%\*|\*%")
_CURLY_QUOTES = "\u2018\u2019\u201a\u201c\u201d\u201e\u00ab\u00bb"
_REJECTED_TOKENS = {
    "#include": "a bias file cannot include another: copy the rules in, or pass the other file with --bias",
    "#script": "a bias file holds only rules, not scripts",
    "@": "a bias file holds only rules, and cannot call a script",
    '"': 'this string is not closed on its line, or has an escape other than \\", \\\\ and \\n',
}


class AspSource:
    """One file or query. clingo aborts on text that it cannot lex, so it gets only the validated `code`."""

    def __init__(self, text: str, file: str) -> None:
        self.file = file
        self._lines = split_lines(text, file) or [SourceLocation(file, 1)]
        normalized_lines = (re.sub(r"\s", " ", source_line.text) for source_line in self._lines)
        self.code = "\n".join(normalized_lines)
        self._validate_tokens()

    def make_error(self, reason: str, line: int, column: int = 1) -> InputError:
        """Return an error at `line` and `column`. `column` counts bytes, as in clingo."""
        source_line = self._lines[line - 1]
        return source_line.make_error(
            reason, len(source_line.text.encode()[: column - 1].decode(errors="ignore")) + 1
        )

    def get_line_number(self, line: int) -> int | None:
        """Return the line of the file that is line `line` of `code`."""
        return self._lines[line - 1].line

    def parse_statements(self) -> list[ast.AST]:
        """Return the syntax tree of each ASP statement, or raise InputError on a syntax error."""
        statements: list[ast.AST] = []
        messages: list[str] = []
        try:
            with defer_interrupts():
                ast.parse_string(self.code, statements.append, logger=lambda _, text: messages.append(text))
        except RuntimeError:
            raise self._convert_message(messages[0]) from None
        return statements

    def check_variables(self) -> None:
        """Raise InputError for an unsafe variable, or a global variable in the tuple of an aggregate."""
        if messages := collect_safety_messages(self.code):
            raise self._convert_message(messages[0])

    def _validate_tokens(self) -> None:
        """Replace comments with spaces, and reject the tokens that clingo would abort on or misread."""
        offset, open_pool_sizes, pool_sizes, characters = 0, [1], [1], list(self.code)
        while token := _TOKEN_PATTERN.search(self.code, offset):
            text, (start, offset) = token[0], token.span()
            if text[0] == "%":
                offset = self._find_comment_end(start) if text == "%*" else offset
                characters[start:offset] = re.sub(r"[^\n]", " ", self.code[start:offset])
            elif reason := self._find_token_error(text):
                raise self._make_error_at(start, reason)
            elif text == "(":
                open_pool_sizes.append(1)
                if len(open_pool_sizes) > MAX_NESTING_DEPTH:
                    raise self._make_error_at(
                        start, f"brackets are nested more than {MAX_NESTING_DEPTH} deep"
                    )
            elif text == ";":
                open_pool_sizes[-1] += 1
            elif text == ")" and len(open_pool_sizes) > 1:
                pool_sizes.append(open_pool_sizes.pop())
            elif text == ".":
                if math.prod(pool_sizes) > MAX_ALTERNATIVES:
                    raise self._make_error_at(
                        start, f"the pools expand to more than {MAX_ALTERNATIVES:,} rules"
                    )
                open_pool_sizes, pool_sizes = [1], [1]
        self.code = "".join(characters)

    def _find_token_error(self, token: str) -> str | None:
        return _find_token_error(token)

    def _find_comment_end(self, start: int) -> int:
        depth = 0
        for delimiter in _COMMENT_DELIMITER_PATTERN.finditer(self.code, start):
            depth += 1 if delimiter[0] == "%*" else -1
            if not depth:
                return delimiter.end()
        raise self._make_error_at(start, "this comment is never closed with *%")

    def _make_error_at(self, offset: int, reason: str) -> InputError:
        source_line = self._lines[self.code.count("\n", 0, offset)]
        return source_line.make_error(reason, offset - self.code.rfind("\n", 0, offset))

    def _convert_message(self, message: str) -> InputError:
        """Convert a clingo message to an InputError."""
        first, *notes = MESSAGE_PATTERN.finditer(message)
        reason, line, column = first["reason"].rstrip(":"), int(first["line"]), int(first["column"])
        if reason.startswith("unsafe variables") and notes:
            name = notes[-1]["reason"].removesuffix(" is unsafe")
            name = "'_'" if "#" in name else name
            reason = f"the variable {name} is unsafe: it must occur in a positive atom, such as kind(K)"
            line, column = int(notes[-1]["line"]), int(notes[-1]["column"])
        elif reason.startswith("global variable"):
            name = message.split()[-1]
            reason = f"'{name}' also occurs outside the aggregate, so it counts only one value: rename it"
        elif reason == "operation undefined":
            reason = "operation undefined: division by zero, or arithmetic on a non-number"
        elif "unexpected EOF" in reason or line > len(self._lines):
            return self._make_error_at(len(self.code.rstrip()), "syntax error: expected a full stop")
        elif "syntax error" in reason:
            code_lines = self.code.split("\n")
            preceding_code = "\n".join([*code_lines[: line - 1], code_lines[line - 1][: column - 1]])
            if preceding_code.rstrip(" ").endswith("\n") and preceding_code.rstrip().endswith(")"):
                return self._make_error_at(
                    len(preceding_code.rstrip()), "syntax error: expected a full stop or a comma"
                )
        return self.make_error(reason, line, column)


class QuerySource(AspSource):
    """A rule body. `code` is one rule with that body, whose head has a line of its own."""

    def __init__(self, text: str, file: str) -> None:
        if len(text) > MAX_QUERY_LENGTH:
            raise InputError(
                f"the query is longer than the limit of {MAX_QUERY_LENGTH:,} characters", file, 1
            )
        super().__init__(text, file)
        body = self.code.rstrip().removesuffix(".")
        if not body.strip():
            raise self.make_error('the query is empty: it is a rule body, such as deadly("bat")', 1)
        for token in _TOKEN_PATTERN.finditer(body):
            if token[0] == "." or body.startswith((":-", ":~"), token.start()):
                raise self._make_error_at(
                    token.start(), f"{_BODY_ONLY_MESSAGE}: join its literals with commas"
                )
        self.code, self._lines = f"answer :-\n{body} .", [self._lines[0], *self._lines]
        self._validate_tokens()

    def _find_token_error(self, token: str) -> str | None:
        if token == "@" or (token[0] == "#" and token not in _BODY_KEYWORDS):
            return f"{_BODY_ONLY_MESSAGE}, so it cannot have {token}"
        return super()._find_token_error(token)


def collect_safety_messages(code: str) -> list[str]:
    """Return clingo's messages about `code`, errors first, without grounding it."""
    messages: list[str] = []
    control = clingo.Control(["--warn=no-atom-undefined"], logger=lambda _, text: messages.append(text))
    try:
        with defer_interrupts():
            control.add(code)
            control.ground([])
    except RuntimeError:
        messages.sort(key=lambda message: ": error: " not in message)
    return messages


def _find_token_error(token: str) -> str | None:
    if token in _REJECTED_TOKENS:
        return _REJECTED_TOKENS[token]
    if token in _CURLY_QUOTES:
        return f'{token} is a curly quote: type a straight one, "'
    if token[0] == '"':
        return (
            "this string holds a control character" if re.search(r"[\x00-\x1f\ud800-\udfff]", token) else None
        )
    if not (token.isascii() and token.isprintable()):
        name = unicodedata.name(token, ascii(token)).lower()
        return f"only ASCII can be used outside strings and comments, and this is {name}"
    if token[0].isdigit() and "." in token:
        return f'ASP has only integers: write a real weight in quotes, as "{token}"'
    if token.isdigit() and (len(token) > 10 or int(token) >= 2**31):
        return f"this number is out of range: the largest is {2**31 - 1:,}"
    return None
