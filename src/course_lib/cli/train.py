"""``course train``: train a translator on a file of sentence pairs."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

MOST_LINES_SHOWN = 20
COUNT = click.IntRange(min=1)


@click.command()
@click.argument("pairs", type=click.Path(path_type=Path))
@click.option("--out", required=True, type=click.Path(path_type=Path), help="The run's folder.")
@click.option("--epochs", type=COUNT, help="Passes through the pairs.")
@click.option("--valid", type=click.Path(path_type=Path), help="Pairs to score after each epoch.")
@click.option("--seed", type=click.IntRange(min=0), help="Fixes all that is random.  [default: 0]")
@click.option("--device", help="cpu, cuda or mps.  [default: a GPU if there is one]")
@click.option(
    "--columns",
    nargs=2,
    type=COUNT,
    metavar="SOURCE TARGET",
    help="Such as 2 1.  [default: those that hold sentences]",
)
@click.option("--header/--no-header", default=None, help="Whether the first row names the columns.")
@click.option("--vocab-size", type=COUNT, help="The most tokens in the shared vocabulary.")
@click.option("--d-model", type=COUNT, help="The width of each token's vector.")
@click.option("--n-heads", type=COUNT, help="Heads in each attention.")
@click.option("--d-ff", type=COUNT, help="The inner width of the feed-forward network.")
@click.option("--n-encoder-layers", type=COUNT, help="Layers in the encoder.")
@click.option("--n-decoder-layers", type=COUNT, help="Layers in the decoder.")
@click.option("--dropout", type=float, help="The share of each sublayer's output dropped.")
@click.option("--batch-tokens", type=COUNT, help="The most tokens on either side of a batch.")
@click.option("--learning-rate", type=float, help="The rate at the end of the warm-up.")
@click.option("--label-smoothing", type=float, help="The share of each answer spread evenly.")
def train(
    pairs: Path,
    out: Path,
    valid: Path | None,
    device: str | None,
    columns: tuple[int, int] | None,
    header: bool | None,
    **settings: Any,
) -> None:
    """Train a translator on tab-separated pairs.

    Each line of PAIRS has a sentence, a tab and its translation. Settings that you leave out are
    chosen to suit the number of pairs. To resume after an interruption, run the command again.
    """
    from course_lib import training

    chosen = {name: value for name, value in settings.items() if value is not None}
    training_pairs = read_and_report(pairs, columns, header)
    valid_pairs = read_and_report(valid, columns, header) if valid else None
    with saying_how_to_resume(out):
        training.train(
            training_pairs, out, valid=valid_pairs, device=device, progress=True, **chosen
        )
    click.echo(f"The translator is in {out}. Give it sentences with `course translate`.")


@contextmanager
def saying_how_to_resume(out: Path) -> Iterator[None]:
    from course_lib.training.storage.state import CHECKPOINT

    try:
        yield
    except KeyboardInterrupt:
        saved = (out / CHECKPOINT).exists()
        advice = "Run the same command to resume." if saved else "Training had not begun."
        click.echo(f"Interrupted. {advice}", err=True)
        raise SystemExit(130) from None


def read_and_report(
    path: Path, columns: tuple[int, int] | None, header: bool | None
) -> list[tuple[str, str]]:
    from course_lib.training import read_pairs

    found = read_pairs(path, columns, header)
    click.echo(
        f"{path}: {counted(len(found.pairs), 'pair')} read, "
        f"{counted(len(found.skipped), 'row')} skipped",
        err=True,
    )
    source, target = found.pairs[0]
    click.echo(f"  first pair: {source} -> {target}", err=True)
    for note in found.notes:
        click.echo(f"  {note}", err=True)
    lines_by_reason = defaultdict(list)
    for line, reason in found.skipped.items():
        lines_by_reason[reason].append(line)
    for reason, lines in lines_by_reason.items():
        shown = ", ".join(f"line {line}" for line in lines[:MOST_LINES_SHOWN])
        if len(lines) > MOST_LINES_SHOWN:
            shown += f" and {len(lines) - MOST_LINES_SHOWN:,} more"
        click.echo(f"  {reason} ({len(lines):,}): {shown}", err=True)
    return found.pairs


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
