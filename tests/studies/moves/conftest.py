import pytest

import tbrl


@pytest.fixture
def import_moves(yard):
    """Return a function that imports rows of play on the game `yard`, and returns the records' directory."""

    def import_rows(header, rows, name="people", **options):
        table = yard.with_name("play.csv")
        table.write_text("\n".join([f"game,{header}", *(f"yard.vgdl,{row}" for row in rows)]))
        tbrl.import_play(table, yard.with_name(name), **options)
        return yard.with_name(name)

    return import_rows
