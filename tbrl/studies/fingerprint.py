"""Identify the implementation that computes a study's results: tbrl's sources and its libraries."""

import hashlib
import os
import sys
from collections.abc import Mapping
from functools import cache
from importlib import metadata
from importlib.resources import files
from pathlib import Path

from tbrl.engine import Predicate

type Fingerprint = Mapping[str, str]
"""A digest for each source directory, and a version for each library."""

_PACKAGE_DIRECTORY = Path(str(files("tbrl")))
_SOURCE_TREES = {
    "tbrl/": (_PACKAGE_DIRECTORY, ".py"),
    "asp/": (_PACKAGE_DIRECTORY / "asp", ".lp"),
    "prolog/": (_PACKAGE_DIRECTORY / "prolog", ".pl"),
    "grammars/": (_PACKAGE_DIRECTORY / "grammars", ".lark"),
}
_LIBRARIES = ("bayesian-optimization", "clingo", "lark", "msgspec", "numpy", "scikit-learn", "scipy")
"""The libraries that jobs use. The statistics and figures are recomputed in full by every run."""

_get_prolog_flag = Predicate("system", "current_prolog_flag", brief=True)


def compute_fingerprint() -> Fingerprint:
    """Return the fingerprint of the current sources, which is independent of their location."""
    digests = {name: _hash_source_tree(str(root), suffix) for name, (root, suffix) in _SOURCE_TREES.items()}
    return digests | _get_library_versions()


def describe_differences(expected: Fingerprint, actual: Fingerprint) -> str:
    """Return text such as `asp/, clingo (5.8.2, not 5.8.3)`, which is empty if the two are equal."""
    return ", ".join(
        name if name in _SOURCE_TREES else f"{name} ({actual.get(name)}, not {expected.get(name)})"
        for name in {**expected, **actual}
        if expected.get(name) != actual.get(name)
    )


def _hash_source_tree(directory: str, suffix: str) -> str:
    """Return a digest of the `suffix` files in `directory`. Hidden files, such as backups, are skipped."""
    digests = []
    with os.scandir(directory) as entries:
        for entry in entries:
            if entry.name.startswith((".", "__pycache__")):
                continue
            if entry.is_dir(follow_symlinks=False):
                digests.append((entry.name, _hash_source_tree(entry.path, suffix)))
            elif entry.name.lower().endswith(suffix):
                status = entry.stat()
                digests.append((entry.name, _hash_file(entry.path, status.st_size, status.st_ctime_ns)))
    # A directory with no sources is left out: a wheel has copies of those that a checkout links to.
    sources = sorted((name, digest) for name, digest in digests if digest)
    return hashlib.sha256(ascii(sources).encode()).hexdigest()[:16] if sources else ""


@cache
def _hash_file(path: str, _size: int, _change_time_ns: int) -> str:
    """Return the digest of `path`, cached by size and change time because every job checks the sources."""
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


@cache
def _get_library_versions() -> dict[str, str]:
    prolog_version = _get_prolog_flag("version")
    versions = {
        "Python": f"{sys.version_info.major}.{sys.version_info.minor}",
        "SWI-Prolog": f"{prolog_version // 10_000}.{prolog_version // 100 % 100}.{prolog_version % 100}",
    }
    for name in _LIBRARIES:
        try:
            versions[name] = metadata.version(name)
        except metadata.PackageNotFoundError:
            versions[name] = "absent"
    return versions
