"""Memory use does not grow in long runs. Each script prints its peak RSS after a warm-up and at the end."""

import pytest

PREAMBLE = """
import resource, sys
from tbrl.language import parse, read_theory
from tbrl.prior import Prior, evaluate_theory
def print_peak_rss():
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
"""
# A child starts with its parent's peak, which would hide its own, so the script runs as a grandchild.
LAUNCHER = "import subprocess, sys; sys.exit(subprocess.call([sys.executable, '-c', sys.argv[1]]))"


def measure_rss_growth(run_python, script):
    process = run_python("-c", LAUNCHER, PREAMBLE + script)
    assert process.returncode == 0, process.stderr
    warm_up_peak, final_peak = map(float, process.stdout.split())
    return final_peak - warm_up_peak


@pytest.mark.slow
def test_memory_is_constant_over_100_000_scored_theories(run_python):
    script = """
import numpy as np
from tbrl.prior.base_measure import compile_base_measure
measure, scorer = compile_base_measure(read_theory("fill_the_gaps"), Prior.load(), ())
rng = np.random.default_rng(0)
for batch in range(1, 101):
    scorer.broken(rng.random((1000, len(measure.statements)), np.float32) < measure.probabilities)
    if batch in (10, 100):
        print_peak_rss()
"""
    assert measure_rss_growth(run_python, script) < 3


@pytest.mark.slow
def test_memory_is_constant_over_600_reloads_of_an_edited_bias(run_python):
    script = """
from pathlib import Path
theory = parse("SpriteSet\\n me > MovingAvatar")
for edit in range(1, 601):
    Path("b.lp").write_text(f"bias(b, 1). violated(b, {edit}) :- avatar(_).")
    assert evaluate_theory(theory, Prior.load(biases="b.lp")).violations["b"][0].why == str(edit)
    if edit in (300, 600):
        print_peak_rss()
"""
    assert measure_rss_growth(run_python, script) < 1.25
