"""Plain-text tables.

Importing ``tabulate`` would take nearly as long as all the rest of ``course count``.
"""

from collections.abc import Container, Sequence


def columns(lines: Sequence[Sequence[str]], left: Container[int] = (0,)) -> str:
    """Align cells in columns: to the right, except in the columns that ``left`` lists."""
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if index in left else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(line, widths, strict=True))
        ).rstrip()
        for line in lines
    )
