"""Raw ASP queries about one theory."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from tbrl.language import Theory
from tbrl.prior.biases import Prior
from tbrl.prior.compiler.arithmetic_checks import build_arithmetic_checks
from tbrl.prior.compiler.bias_file import require_defined
from tbrl.prior.compiler.clause_parser import ClauseList
from tbrl.prior.compiler.query_compiler import load_named_queries
from tbrl.prior.compiler.source_validation import QuerySource
from tbrl.prior.compiler.type_checker import load_signatures
from tbrl.prior.encoder import encode_theory
from tbrl.prior.solver import SCORE, VOCABULARY, derive_atoms, ground_program
from tbrl.prior.term_formatter import format_asp_term


def run_query(
    body: str, theory: Theory, prior: Prior, obstacles: Collection[str] = ()
) -> list[dict[str, str]]:
    """Return each binding of variables to ASP terms that satisfies the rule body `body`.

    Unlike a bias, a query may name kinds, and read the chains' link tables, the named queries and the
    helpers of bias files.
    """
    clauses = ClauseList(QuerySource(body, "<query>"))
    files = (*VOCABULARY, SCORE)
    program = [*encode_theory(theory, obstacles), *prior.get_asp_rules()]
    program += [f"reads({name})." for name, _ in load_signatures().predicates]
    program += [f'bias({name},"{weight:g}").' for name, weight in prior.weights.items()]
    control = ground_program(files, program)  # `control` must outlive its symbolic atoms.
    defined = {(name, arity) for name, arity, _ in control.symbolic_atoms.signatures}
    helpers = [helper for file in prior.files for helper in file.helpers]
    definition_counts = Counter(signature for signature, _ in helpers)
    renames = {
        signature: private_name
        for signature, private_name in helpers
        if definition_counts[signature] == 1 and signature not in defined
    }
    named_renames = {clause.head.signature: f"_named'{clause.head.name}" for clause in load_named_queries()}
    program += [clause.to_asp(named_renames, counted=False) for clause in load_named_queries()]
    renames = named_renames | renames
    require_defined(clauses, {*renames, *(signature for signature in defined if signature[0][0] != "_")})

    program.append("#show _answer/1.")
    for clause in clauses.all:
        variables = [name for term in clause.get_global_terms() for name in term.iterate_variables()]
        pairs = "".join(f'("{name}",{name}),' for name in dict.fromkeys(variables) if name[0] != "_")
        head = replace(clause.head, name=f"_answer(({pairs}))", arguments=())
        program.append(replace(clause, head=head).to_asp(renames, counted=True))
    program += build_arithmetic_checks(clauses, renames)
    return [
        {name: format_asp_term(value) for _, name, value in pairs[1:]}
        for _, pairs in derive_atoms(files, program)
    ]
