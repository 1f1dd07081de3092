"""The shell's commands. Each `do_` method implements one, and its docstring is `USAGE: HELP`."""

import inspect
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

from tbrl.errors import InputError, format_suggestion
from tbrl.interfaces.rendering import workbench_text
from tbrl.language import Termination, to_vgdl
from tbrl.language.files import PathLike
from tbrl.prior.query import run_query
from tbrl.workbench.chains import Chains
from tbrl.workbench.explain import Explanation, explain_subject
from tbrl.workbench.session import WorkbenchSession
from tbrl.workbench.theories import find_best_theories
lazy from tbrl.interfaces.shell.simulation import ShellSimulation
lazy from tbrl.workbench.ask import answer_question

MAX_ANSWERS = 50


class Shell:
    def __init__(self, session: WorkbenchSession, level: PathLike | None = None, seed: int = 0) -> None:
        self.session, self._level, self._seed = session, level, seed
        self.has_quit = False
        self.commands: dict[str, Callable[[str], Iterable[str]]] = {
            name[3:]: getattr(self, name) for name in vars(Shell) if name.startswith("do_")
        }

    def execute_line(self, line: str) -> list[str]:
        """Return the output of one line of input. Raise InputError if the line is invalid."""
        tokens = line.split(maxsplit=1)
        if not tokens or tokens[0][0] in "#%":
            return []
        name, argument = {"?": "help", "exit": "quit"}.get(tokens[0], tokens[0]), "".join(tokens[1:]).strip()
        usage, _ = self.get_help(name)
        parameters = usage.partition(" ")[2]
        if (argument and not parameters) or (not argument and parameters[:1].isupper()):
            raise InputError(f"usage: {usage}")
        if len(argument) > 1 and argument[0] == argument[-1] in "\"'" and argument.count(argument[0]) == 2:
            argument = argument[1:-1]
        return list(self.commands[name](argument))

    def get_help(self, name: str) -> tuple[str, str]:
        """Return the usage and the description of the command `name`."""
        if name not in self.commands:
            raise InputError(f"unknown command '{name}'{format_suggestion(name, self.commands)}")
        usage, _, text = (inspect.getdoc(self.commands[name]) or "").partition(": ")
        return usage, text

    def do_show(self, _: str) -> Iterator[str]:
        """show: Print the current theory as VGDL."""
        yield to_vgdl(self.session.theory).rstrip()

    def do_check(self, _: str) -> Iterator[str]:
        """check: Evaluate each bias on the theory."""
        check = self.session.check_theory()
        yield from workbench_text.format_check(check)
        if check.error:
            yield str(check.error)

    def do_forward(self, _: str) -> Iterator[str]:
        """forward: Print the forward chain: what the avatar can trigger."""
        return workbench_text.format_forward_chain(self.session.chains)

    def do_reverse(self, text: str) -> Iterator[str]:
        """reverse [GOAL]: Print the reverse chain of each termination, or only of GOAL."""
        return workbench_text.format_reverse_chains(self.session.chains, self._select_terminations(text))

    def do_needed(self, text: str) -> Iterator[str]:
        """needed [GOAL]: Print the steps that each termination needs, or only GOAL."""
        return workbench_text.format_needed_steps(self.session.chains, self._select_terminations(text))

    def do_why(self, text: str) -> Iterator[str]:
        """why KIND|RULE|GOAL: Print its derivation in the forward chain and in each reverse chain.

        For a termination, print only its needed steps. For a rule, also list the terminations that need it.
        """
        note, explanations = self._explain_text(text)
        yield from note
        is_kind = len(text.split()) == 1
        selected = [
            explanation
            for explanation in explanations
            if explanation.holds or not is_kind or explanation is explanations[-1]
        ]
        yield from workbench_text.format_explanations(selected)

    def do_whynot(self, text: str) -> Iterator[str]:
        """whynot KIND|RULE|GOAL: Print the missing links that keep it out of a chain."""
        note, explanations = self._explain_text(text)
        yield from note
        failed = [explanation for explanation in explanations if not explanation.holds]
        yield from (
            workbench_text.format_explanations(failed)
            if failed
            else ["No link is missing: `why` shows them."]
        )

    def do_add(self, text: str) -> list[str]:
        """add RULE|GOAL: Add a statement, and print which chains and biases change."""
        return self.session.set_theory(self.session.add_statement(self.session.parse_statement(text)))

    def do_drop(self, text: str) -> list[str]:
        """drop RULE|GOAL: Remove a statement, and print which chains and biases change."""
        return self.session.set_theory(self.session.drop_statement(self.session.parse_statement(text)))

    def do_restore(self, _: str) -> list[str]:
        """restore: Undo every add and drop."""
        return self.session.set_theory(self.session.original)

    def do_weight(self, text: str) -> Iterator[str]:
        """weight [NAME REAL]: Set the weight of a bias, or list them all. 0 lesions a bias."""
        if not text:
            yield from (f"{name} {weight:g}" for name, weight in self.session.prior.weights.items())
            return
        try:
            name, number = text.replace("=", " ").split()
            self.session.set_weight(name, float(number))
        except ValueError:
            raise InputError("usage: weight NAME REAL, such as `weight purpose 1.5`") from None
        yield f"{name} {float(number):g}, log prior {self.session.check_theory().log_prior:g}"

    def do_bias(self, text: str) -> Iterator[str]:
        """bias FILE_OR_DIR: Add the biases in .lp files. A later edit takes effect when it is saved."""
        old_weights = self.session.prior.weights
        self.session.load_bias(os.path.expanduser(text))
        added = [name for name in self.session.prior.weights if name not in old_weights]
        yield f"added {', '.join(added) or 'nothing new'}"

    def do_given(self, text: str) -> Iterator[str]:
        """given [EVIDENCE]: Add evidence for `ask` and `theories`, or list it.

        Those commands know the game's kinds, but only the statements that are given. EVIDENCE is one of:
          RULE or GOAL     the game has this statement
          met KIND KIND    the two have collided, so they have no other rule that would have fired
          blocks KIND      the kind has been observed to block
          count KIND N     its count has fallen to N without triggering another termination
        """
        if text:
            self.session.add_evidence(text)
        records = [f"the record {directory}" for directory in self.session.records]
        yield f"given: {'; '.join([*records, *self.session.given]) or 'nothing'}"

    def do_forget(self, text: str) -> Iterator[str]:
        """forget [EVIDENCE]: Remove this given evidence, or all of it."""
        normalized = " ".join(text.split())
        if normalized and normalized not in self.session.given:
            raise InputError(
                f"that evidence was not given{format_suggestion(normalized, self.session.given)}"
            )
        self.session.given = [evidence for evidence in self.session.given if normalized not in ("", evidence)]
        return self.do_given("")

    def do_ask(self, text: str) -> Iterator[str]:
        """ask RULE|GOAL|involves KIND|BODY: Estimate its posterior probability, given the evidence.

        BODY is an ASP rule body, in which kinds are strings. For example: ask deadly("bat"), not wins("bat")
        The named queries are deadly(K), pushable(K), blocks(K) and wins(K).
        """
        session, option = self.session, re.fullmatch(r"--query(?:[\s=]+|$)('?)(.*)\1", text)
        question = option[2] if option else text
        return workbench_text.format_answer(
            answer_question(
                question, session.evidence_summary, session.prior, seed=self._seed, is_query=bool(option)
            )
        )

    def do_theories(self, text: str) -> Iterator[str]:
        """theories [N]: List the N best theories, given the evidence."""
        if text and not (text.isdecimal() and len(text) < 10):
            raise InputError("usage: theories [N]")
        ranked = find_best_theories(
            self.session.evidence_summary, self.session.prior, int(text or 3), self._seed
        )
        return workbench_text.format_theories(ranked)

    def do_step(self, text: str) -> Iterator[str]:
        """step ACTION...: Take actions under the current theory, and print the statements that fire.

        The actions are up, down, left, right, use and wait. `rrd` is short for `right right down`.
        """
        return self._simulation.step(self.session.theory, text.split())

    def do_board(self, _: str) -> Iterator[str]:
        """board: Print the current state of the level."""
        return self._simulation.render_board()

    def do_reset(self, _: str) -> Iterator[str]:
        """reset: Restart the level."""
        self._simulation.reset()
        return self._simulation.render_board()

    def do_asp(self, text: str) -> list[str]:
        """asp BODY: Print the answers to an ASP query about the theory.

        For example: asp rule(P, A, E), not forward(rule(P, A, E))
        Kinds are strings. A query can read the vocabulary, the named queries, violated/2, and the
        helpers of bias files.
        """
        answers = run_query(text, self.session.theory_with_cues, self.session.prior, self.session.obstacles)
        rows = [
            ", ".join(f"{name} = {value}" for name, value in answer.items()) or "true" for answer in answers
        ]
        return workbench_text.truncate_list(rows, MAX_ANSWERS) or ["false"]

    def do_prolog(self, text: str) -> list[str]:
        """prolog GOAL: Print the answers to a Prolog query, with Rules and State bound to the current game.

        For example: prolog step(Rules, State, right, _Next), state_score(_Next, Score)
        The predicates of prolog/engine.pl are in scope. Variables that start with _ are not shown.
        """
        return self._simulation.run_query(self.session.theory, text, MAX_ANSWERS)

    def do_help(self, name: str) -> Iterator[str]:
        """help [COMMAND]: List the commands, or explain one."""
        if name:
            yield "\n".join(self.get_help(name))
            return
        entries = [self.get_help(command) for command in self.commands]
        width = max(len(usage) for usage, _ in entries)
        yield from (f"{usage:{width}}  {text.splitlines()[0]}" for usage, text in entries)

    def do_quit(self, _: str) -> list[str]:
        """quit: Exit the shell, as Ctrl-D does."""
        self.has_quit = True
        return []

    @cached_property
    def _simulation(self) -> ShellSimulation:
        """Created on first use, since it starts Prolog."""

        return ShellSimulation(self.session.game, self.session.original, self._level, self._seed)

    def _select_terminations(self, text: str) -> Sequence[Termination]:
        """Return the termination that `text` states, or none if `text` is empty."""
        selected = self.session.parse_statement(text) if text else None
        terminations = [
            termination for termination in self.session.theory.terminations if termination == selected
        ]
        if selected and not terminations:
            raise InputError("the theory has no such termination")
        return terminations

    def _explain_text(self, text: str) -> tuple[list[str], list[Explanation]]:
        session, subject = self.session, self.session.parse_subject(text)
        if isinstance(subject, str) or subject in session.theory.statements:
            return [], explain_subject(session.chains, subject)
        return ["The theory does not have this line. If it did:"], explain_subject(
            Chains(session.add_statement(subject)), subject
        )
