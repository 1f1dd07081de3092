"""A study directory holds the results of one implementation and one set of inputs."""

import errno
import json
import os
import shutil
from pathlib import Path

import pytest

import tbrl
from tbrl.errors import EnvironmentFailure
from tbrl.interfaces.cli.main import main
from tbrl.studies import fingerprint
from tbrl.studies.output_directory import claim_directory, write_atomically
from tbrl.studies.runner import JobRunner

VERSION_1_MANIFEST = {"version": 1, "settings": {"study": "biases", "effort": 0.1, "seed": 0}}


class JobsStarted(Exception):
    pass


@pytest.fixture
def stop_at_first_job(monkeypatch):
    def raise_jobs_started(*_):
        raise JobsStarted

    monkeypatch.setattr(JobRunner, "run_jobs", raise_jobs_started)


@pytest.fixture
def source_copy(tmp_path, monkeypatch):
    """Point the fingerprint at a copy of the package, after checking that the copy has the same one."""
    original, package = fingerprint.compute_fingerprint(), Path(tbrl.__file__).parent
    copy = shutil.copytree(package, tmp_path / "tbrl", ignore=shutil.ignore_patterns("__pycache__"))
    for name, (root, suffix) in fingerprint._SOURCE_TREES.items():
        monkeypatch.setitem(fingerprint._SOURCE_TREES, name, (copy / root.relative_to(package), suffix))
    assert fingerprint.compute_fingerprint() == original
    return copy


def read_tree(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_an_edit_to_any_source_directory_refuses_a_resume(source_copy, tmp_path):
    def claim_study():
        with JobRunner(tmp_path / "out", {}):
            pass

    claim_study()
    for expected_name, relative_path in {
        "asp/": "asp/chains/forward.lp",
        "prolog/": "prolog/engine/effects.pl",
        "grammars/": "grammars/vgdl.lark",
        "tbrl/": "inference/sampling/sampler.py",
    }.items():
        path = source_copy / relative_path
        original = path.read_bytes()
        path.write_bytes(original + b"\n")
        with pytest.raises(tbrl.InputError, match=f"differs in {expected_name}:"):
            claim_study()
        path.write_bytes(original)
        for backup_name in (f"{path.name}~", f".#{path.name}"):
            path.with_name(backup_name).write_text("backup")
        claim_study()


@pytest.mark.parametrize("library", ["Python", "SWI-Prolog", "clingo", "numpy", "scipy"])
def test_another_library_version_refuses_a_resume(library, tmp_path):
    with JobRunner(tmp_path, {}):
        manifest = json.loads((tmp_path / "study.json").read_text())
    installed_version, manifest["fingerprint"][library] = manifest["fingerprint"][library], "0.1"
    (tmp_path / "study.json").write_text(json.dumps(manifest))
    assert installed_version[0].isdigit()
    with pytest.raises(tbrl.InputError, match=rf"differs in {library} \(0.1, not {installed_version}\):"):
        JobRunner(tmp_path, {})


def test_a_resized_level_refuses_a_resume(yard, tmp_path, stop_at_first_job):
    for _ in range(2):
        with pytest.raises(JobsStarted):
            tbrl.study_biases(tmp_path / "out", questions=yard)
    level_path = yard.with_name("yard_lvl0.txt")
    original = level_path.read_text()
    for resized in (original.replace("\n", ".\n"), original + "....\n"):
        level_path.write_text(resized)
        with pytest.raises(tbrl.InputError, match="differs in games:"):
            tbrl.study_biases(tmp_path / "out", questions=yard)


def test_a_version_1_study_is_refused_and_left_unchanged(yard, tmp_path, capsys):
    directory = tmp_path / "out"
    (directory / "parts").mkdir(parents=True)
    (directory / "study.json").write_text(json.dumps(VERSION_1_MANIFEST))
    (directory / "runs.csv").write_text("agent\n1\n")
    original = read_tree(directory)
    assert (
        main(["study", "biases", "--questions", str(yard), "--effort", "0.1", "--out", str(directory)]) == 2
    )
    assert "no fingerprint of the code that computed it" in capsys.readouterr().err
    assert read_tree(directory) == original


def test_a_directory_is_locked_until_its_runner_exits(tmp_path):
    with JobRunner(tmp_path, {}), pytest.raises(tbrl.InputError, match="another tbrl process is using"):
        JobRunner(tmp_path, {})
    with JobRunner(tmp_path, {}) as runner:
        assert runner.run_jobs("nothing", pow, {}) == {}


def test_a_directory_that_is_being_claimed_is_not_claimed_again(tmp_path):
    with claim_directory(tmp_path, {"seed": 0}):
        (tmp_path / "study.json").unlink()
        with pytest.raises(tbrl.InputError, match="another tbrl process is using"):
            JobRunner(tmp_path, {"seed": 1})
    assert not (tmp_path / "study.json").exists()


def test_ratings_refuse_a_locked_directory(tmp_path):
    table, directory = tmp_path / "ratings.csv", tmp_path / "out"
    rows = [
        "participant,game,group,humanness,competence,directedness",
        "p,g,syntactic,1,2,3",
        "p,g,semantic,4,5,6",
    ]
    table.write_text("\n".join(rows))
    with claim_directory(directory, {"study": "ratings"}), pytest.raises(tbrl.InputError, match="is using"):
        tbrl.study_ratings(table, out=directory)
    assert not (directory / "report.md").exists()


def test_a_full_disk_keeps_the_old_file_and_leaves_no_temporary_file(tmp_path, monkeypatch):
    def write_partially(path, content):
        path.write_text("n")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    write_atomically(path := tmp_path / "runs.csv", "old")
    monkeypatch.setattr(Path, "write_bytes", write_partially)
    with pytest.raises(EnvironmentFailure, match=r"runs\.csv: cannot write the file: No space left"):
        write_atomically(path, "new")
    assert read_tree(tmp_path) == {path: b"old"}
