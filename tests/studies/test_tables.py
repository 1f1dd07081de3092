from tbrl.studies.tables import format_markdown_table


def test_markdown_cells_are_escaped():
    assert format_markdown_table(["a|b"], [["<b>[x](y)\n*"]]) == "| a\\|b |\n| --- |\n| \\<b>[x]\\(y) \\* |"
