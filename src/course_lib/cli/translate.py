"""``course translate``: translate standard input with a trained translator."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click
from tqdm import tqdm

if TYPE_CHECKING:
    from course_lib.training import Translator

COUNT = click.IntRange(min=1)


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--beam", type=COUNT, default=4, show_default=True, help="Drafts kept; 1 is greedy.")
@click.option("--batch-size", type=COUNT, default=64, show_default=True, help="Sentences at once.")
@click.option("--device", help="cpu, cuda or mps.  [default: a GPU if there is one]")
@click.option(
    "--reference",
    type=click.Path(path_type=Path),
    help="A right translation for each line: prints BLEU on standard error.",
)
def translate(
    folder: Path, beam: int, batch_size: int, device: str | None, reference: Path | None
) -> None:
    """Translate standard input, a sentence a line.

    DIR is the folder that `course train` wrote. The output has one line for each line of input.
    """
    from course_lib.files import read_text
    from course_lib.training import Translator
    from course_lib.training.decoding import check_beam
    from course_lib.training.scores import signed_bleu
    from course_lib.training.storage.text import split_lines

    check_beam(beam)
    translator = Translator.load(folder, device)
    if (done := len(translator.losses)) < translator.n_steps:
        click.echo(f"Training is unfinished: step {done:,} of {translator.n_steps:,}.", err=True)
    if sys.stdin.isatty() and reference is None:
        click.echo("Type a sentence and press Enter. Ctrl-C ends.", err=True)
        for line in sys.stdin:
            click.echo(translator.translate([line], beam)[0])
        return

    sentences = split_lines(sys.stdin.buffer.read(), "standard input")
    references = split_lines(read_text(reference).encode(), str(reference)) if reference else None
    if references is not None and len(references) != len(sentences):
        raise ValueError(
            f"{reference} has {len(references):,} lines and the input has {len(sentences):,}; "
            "give one reference for each sentence"
        )
    translations = with_progress(translator, sentences, beam, batch_size)
    # Bytes, so that the output is UTF-8 even where the system's own encoding is not.
    click.echo("".join(line + "\n" for line in translations).encode(), nl=False)
    if references is not None:
        score, signature = signed_bleu(translations, references)
        click.echo(f"BLEU {score:.1f} ({signature})", err=True)


def with_progress(
    translator: "Translator", sentences: list[str], beam: int, batch_size: int
) -> list[str]:
    with tqdm(unit="sentence", delay=1, leave=False, disable=None) as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        return translator.translate(sentences, beam, batch_size, show)
