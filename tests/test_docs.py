"""The examples in the docs run, and print what the docs say.

A page's fenced blocks run in order, in one empty directory. The words after a fence's backticks say how:

sh           A script that must succeed. If it starts with `$ `, it is a transcript: each such line is a
             command, each `tbrl> ` line is that command's input, and the rest is its output, stderr included.
python       A script, or a doctest if it starts with `>>> `. A page's blocks share their names.
file=NAME    The block is saved as that file, whatever its language.
exit=N       A command may exit with N as well as 0.
skip         The block is not run, because it is slow or needs a terminal, a network or the reader's files.

In a transcript, `...` stands for any text, and two estimates `P ± E` match if they agree within their errors.
A block that names TBRL_CORPUS runs only if that is set.
"""

import doctest
import importlib
import math
import os
import re
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

from tbrl.prior import Prior
from tbrl.prior.compiler.type_checker import load_signatures

ROOT = Path(__file__).parents[1]
TESTED_ELSEWHERE = {
    "vgdl.md": "tests/language/test_manual.py runs it",
    "gymnasium.md": "tests/interfaces/test_gym.py runs it",
}
SLOW_PAGES = (
    "analyze.md",
    "biases-in-play.md",
    "tutorial-lab.md",
    "README.md",
    "tasks.md",
    "write-your-own-bias.md",
    "environments.md",
    "records.md",
    "show.md",
    "workbench.md",
)
PAGES = [
    str(page.relative_to(ROOT))
    for page in (ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")))
    if page.name not in TESTED_ELSEWHERE
    and re.search(r"^```(sh|python)(?! skip)", page.read_text("utf-8"), re.M)
]
MODULES = [
    ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for file in sorted((ROOT / "tbrl").rglob("*.py"))
    if ">>> " in file.read_text("utf-8")
]

FENCE = re.compile(r"^( *)```(.*)\n((?:.*\n)*?)\1```$", re.M)
SHELL_INPUT = re.compile(r"^tbrl> (.*\n)", re.M)
ESTIMATE = re.compile(r"(\d[\d.e-]*) ± (\d[\d.e-]*)")


def run_page(page):
    """Run the blocks of `page` in the current directory, and return their count."""
    text, names, count = page.read_text(encoding="utf-8"), {}, 0
    for fence in FENCE.finditer(text):
        language, *option_words = fence[2].split() or [""]
        options = dict(word.partition("=")[::2] for word in option_words)
        code, line = dedent(fence[3]), text.count("\n", 0, fence.start()) + 1
        if "skip" in options or ("TBRL_CORPUS" in code and not os.environ.get("TBRL_CORPUS")):
            continue
        if "file" in options:
            Path(options["file"]).write_text(code, encoding="utf-8")
        elif language == "sh":
            run_sh(code, {0, int(options.get("exit", 0))}, f"{page.name}:{line}")
        elif language == "python":
            run_python(code, names, page, line)
        else:
            continue
        count += 1
    return count


def run_sh(code, statuses, location):
    for command, stdin, expected in parse_transcript(code) if code.startswith("$ ") else [(code, "", "...")]:
        process = run_bash(command, stdin)
        assert process.returncode in statuses, (
            f"{location}: {command} exited {process.returncode}:\n{process.stdout}"
        )
        assert is_matching_output(expected, process.stdout), (
            f"{location}: {command} printed:\n{process.stdout}"
        )


def parse_transcript(code):
    """Yield each command, which may continue after a backslash, with its input and its output."""
    for command, rest in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", code, re.M):
        yield command, "".join(SHELL_INPUT.findall(rest)), SHELL_INPUT.sub("", rest)


def run_bash(command, stdin):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        ["bash", "-ec", command],
        input=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        env={**os.environ, "PATH": path, "PYTHONUTF8": "1"},
    )


def is_matching_output(expected, printed):
    expected_estimates, actual_estimates = (
        [tuple(map(float, heading)) for heading in ESTIMATE.findall(text)] for text in (expected, printed)
    )
    if any(
        abs(p - q) > 4 * math.hypot(e, f)
        for (p, e), (q, f) in zip(expected_estimates, actual_estimates, strict=False)
    ):
        return False
    expected_text, actual_text = (
        re.sub(r" +$", "", ESTIMATE.sub("±", text), flags=re.M).strip() for text in (expected, printed)
    )
    return doctest.OutputChecker().check_output(expected_text, actual_text, doctest.ELLIPSIS)


def run_python(code, names, page, line):
    if not code.startswith(">>> "):
        exec(compile("\n" * line + code, str(page), "exec"), names)
        return
    test, report = doctest.DocTestParser().get_doctest(code, names, page.name, str(page), line), []
    doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS).run(
        test, out=report.append, clear_globs=False
    )
    assert not report, "".join(report)
    names.update(test.globs)


@pytest.mark.parametrize(
    "page", [pytest.param(page, marks=[pytest.mark.slow] * (Path(page).name in SLOW_PAGES)) for page in PAGES]
)
def test_the_examples_run_and_print_what_the_page_says(page, tmp_path, monkeypatch):
    if corpus := os.environ.get("TBRL_CORPUS"):
        monkeypatch.setenv("TBRL_CORPUS", os.path.abspath(corpus))
    monkeypatch.chdir(tmp_path)
    needs_corpus = not corpus and "TBRL_CORPUS" in (ROOT / page).read_text("utf-8")
    assert run_page(ROOT / page) or needs_corpus


@pytest.mark.parametrize("module", MODULES)
def test_the_example_in_a_module_runs(module):
    failure_count, example_count = doctest.testmod(importlib.import_module(module), verbose=False)
    assert example_count and not failure_count


def test_each_equation_and_algorithm_of_the_2022_paper_is_named_in_the_code():
    files = [*ROOT.glob("tbrl/**/*.py"), *ROOT.glob("prolog/**/*.pl"), *ROOT.glob("asp/**/*.lp")]
    code = "\n".join(file.read_text("utf-8") for file in files)
    for word, last in (("Eq\\.", 18), ("Algorithm", 4)):
        cited = re.findall(rf"{word} (\d+)(?: and (\d+))?", code)
        assert {int(number) for both in cited for number in both if number} == set(range(1, last + 1))


def test_every_link_between_pages_resolves():
    for page in (ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/**/*.md")):
        for path, anchor in re.findall(
            r"\]\((?!http)([^)#]*)#?([^)]*)\)", FENCE.sub("", page.read_text("utf-8"))
        ):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
                assert anchor in {
                    re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
                }, page


@pytest.mark.parametrize(
    "block",
    [
        "sh\nfalse\ntrue",
        "sh\n$ echo one\ntwo",
        "sh\n$ false\n...",
        "sh\n$ echo 0.5 ± 0.01\n0.6 ± 0.01",
        "python\n>>> 1 + 1\n3",
        "python\nassert 1 + 1 == 3",
    ],
)
def test_a_wrong_example_fails_unless_it_is_skipped(block, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(f"```{block}\n```\n", encoding="utf-8")
    with pytest.raises(AssertionError):
        run_page(page)
    page.write_text("```{} skip\n{}\n```\n".format(*block.split("\n", 1)), encoding="utf-8")
    assert run_page(page) == 0


def test_the_reference_has_every_predicate_and_every_bias_with_its_weight():
    page = (ROOT / "docs" / "bias-reference.md").read_text(encoding="utf-8")
    listed = {
        (name, inside.count(",") + 1) for name, inside in re.findall(r"^\| `(\w+)\((.*?)\)`", page, re.M)
    }
    assert listed >= set(load_signatures().predicates)
    weights = {name: float(weight) for name, weight in re.findall(r"^\| `(\w+)` \| (\d+) \|", page, re.M)}
    assert weights == Prior.load().weights
