"""Parse the researcher's plain-text instructions into paragraphs and lists."""

import re

from tbrl.interfaces.web.screens import ListItem, Paragraph

_LIST_ITEM = re.compile(r"(\s*)([-*+•–]|\(?(?:\d{1,2}|[a-z]|[ivx]{1,4})[.)])\s+(\S.*)")  # noqa: RUF001


def parse_instructions(text: str) -> list[Paragraph]:
    """A blank line or a list marker starts a paragraph. Any other line continues the one before it."""
    paragraphs: list[Paragraph] = []
    for block in re.split(r"\n\s*\n", text.expandtabs()):
        indents: list[int] = []
        for index, line in enumerate(filter(str.strip, block.splitlines())):
            if match := _LIST_ITEM.fullmatch(line):
                indents = [*(indent for indent in indents if indent < len(match[1])), len(match[1])]
                paragraphs.append(ListItem(match[2], " ".join(match[3].split()), len(indents) - 1))
            elif index == 0:
                paragraphs.append([" ".join(line.split())])
            elif isinstance(last := paragraphs[-1], ListItem):
                last.text = " ".join([last.text, *line.split()])
            else:
                paragraphs[-1] = [" ".join([str(last[0]), *line.split()])]
    return paragraphs
