import pytest

from tbrl.studies.workers import local_pool
from tbrl.studies.workers.jobs import JobFailure, run_job, serialize_job

GAME = """BasicGame unlisted=block
    SpriteSet
        me > MovingAvatar color=Red
        coin > Passive color=Gold
        fire > Passive color=Orange
    LevelMapping
        A > me
        c > coin
        f > fire
    InteractionSet
        coin me > killSprite
        me fire > killSprite
    TerminationSet
        SpriteCounter stype=coin limit=0 win=True
        SpriteCounter stype=me limit=0 win=False
"""


@pytest.fixture
def games(tmp_path):
    """A directory of two games. The shortest wins take 2 steps in `near`, and 3 and 1 in `far`."""
    directory = tmp_path / "it's a café"
    directory.mkdir()
    for name, levels in {"near": ["fA.c"], "far": ["fA..c", "cAf"]}.items():
        (directory / f"{name}.vgdl").write_text(GAME)
        for index, level in enumerate(levels):
            (directory / f"{name}_lvl{index}.txt").write_text(level + "\n")
    return directory


@pytest.fixture
def played_jobs(monkeypatch):
    """Run serialised jobs in this process, which saves a worker's start-up, and list their names."""
    names = []

    def run_jobs(pool, jobs, notify):
        for name, job in jobs.items():
            names.append(name)
            try:
                yield name, run_job(pool._fingerprint, serialize_job(job))
            except JobFailure as failure:
                yield name, failure

    monkeypatch.setattr(local_pool.LocalPool, "run_jobs", run_jobs)
    return names
