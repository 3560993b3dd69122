"""``course generate``: let a language model carry on a text, or talk with it."""

import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from course_lib.generation.chat import ChatTemplate, Message
    from course_lib.generation.writer import Writer

MOST_BYTES = 10_000_000  # Of a prompt on standard input: far beyond any context.


@click.command(context_settings={"show_default": True})
@click.argument("model")
@click.argument("prompt", required=False)
@click.option("--chat", is_flag=True, help="Hold a conversation, a line for each turn.")
@click.option("--system", help="With --chat: an instruction to put before the conversation.")
@click.option("--max-new-tokens", type=int, default=200, help="The most tokens to write.")
@click.option("--temperature", type=float, default=0.8, help="0 always takes the likeliest token.")
@click.option("--top-k", type=int, help="Draw only from this many of the likeliest tokens.")
@click.option("--top-p", type=float, default=0.95, help="Or from those that make up this share.")
@click.option("--seed", type=int, help="Fixes the draws.")
@click.option("--device", help="cpu, cuda or mps.  [default: a GPU if there is one]")
def generate(
    model: str, prompt: str | None, chat: bool, system: str | None, device: str | None, **how: Any
) -> None:
    """Let a language model carry on a text, or talk with it.

    MODEL is a name on the hub, or a folder such as `course train-lm` writes. Without PROMPT, the
    prompt is read from standard input. With --chat, PROMPT is your first turn.
    """
    from course_lib.generation.chat import ChatTemplate
    from course_lib.generation.writer import Writer
    from course_lib.generation.writing import check_choices
    from course_lib.pretrained.language_models import read_config
    from course_lib.training.translator import choose_device

    check_choices(**how)
    place = choose_device(device)
    if chat:
        read_config(model)  # A wrong name or family says more than a missing template would.
        template = ChatTemplate.from_pretrained(model)
        converse(Writer.load(model, device=place), template, system, prompt, how)
        return
    if system is not None:
        raise ValueError("--system belongs to a conversation; add --chat")
    prompt = piped_prompt() if prompt is None else prompt
    if not prompt:
        raise ValueError(f'the prompt is empty; give one, as in: course generate {model} "Once"')
    writer = Writer.load(model, prompt, device=place)
    show(chain([prompt], writer.carry_on(writer.tokenizer.encode(prompt), **how)))


def piped_prompt() -> str:
    from course_lib.training.storage.text import split_lines

    data = b"" if sys.stdin.isatty() else sys.stdin.buffer.read(MOST_BYTES + 1)
    if len(data) > MOST_BYTES:
        raise ValueError(f"the prompt is over the limit of {MOST_BYTES:,} bytes; shorten it")
    return "\n".join(split_lines(data, "standard input"))


def converse(
    writer: "Writer",
    template: "ChatTemplate",
    system: str | None,
    first: str | None,
    how: dict[str, Any],
) -> None:
    messages: list[Message] = [] if system is None else [{"role": "system", "content": system}]
    for turn in filter(str.strip, chain([first or ""], turns())):
        asked = [*messages, {"role": "user", "content": turn}]
        try:
            kept, ids = writer.fit(template, asked, how["max_new_tokens"])
        except ValueError as error:
            if not sys.stdin.isatty():
                raise
            click.echo(f"Error: {error}", err=True)  # The conversation so far is not lost.
            continue
        if len(kept) < len(asked):
            click.echo("The context is full, so the oldest turns are forgotten.", err=True)
        messages = [*kept, {"role": "assistant", "content": show(writer.carry_on(ids, **how))}]


def turns() -> Iterator[str]:
    typed = sys.stdin.isatty()
    if typed:
        click.echo("Type a line and press Enter. Ctrl-D or Ctrl-C ends.", err=True)
    while True:
        click.echo("> " if typed else "", nl=False, err=True)
        if not (line := sys.stdin.readline()):
            return
        yield line.strip("\ufeff\r\n")


def show(pieces: Iterable[str]) -> str:
    """Write each piece as it comes, and return them all."""
    from course_lib.threads import sharing_cores
    from course_lib.training.room import blaming_the_machine

    shown = []
    with sharing_cores(start_with_all=True) as cores, blaming_the_machine("writing"):
        for piece in pieces:
            # Bytes, so that the output is UTF-8 even where the system's own encoding is not.
            click.echo(piece.encode(errors="replace"), nl=False)
            shown.append(piece)
            cores.adjust()
    click.echo()
    return "".join(shown)
