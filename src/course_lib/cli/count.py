"""``course count``."""

import json
import sys
from typing import Any

import click

from course_lib import counting
from course_lib.counting.cost import BITS
from course_lib.counting.counted import ROUTES
from course_lib.counting.reports import in_ascii

PRESETS, FAMILIES = ", ".join(counting.preset_names()), ", ".join(counting.architectures())


@click.command(epilog=f"Presets: {PRESETS}.\n\nFamilies with a closed form: {FAMILIES}.")
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option("--set", "changes", metavar="KEY=VALUE", multiple=True, help="Change any config key.")
@click.option("--d-model", metavar="N", help="Change the width.")
@click.option("--d-ff", metavar="N", help="Change the inner width of the feed-forward network.")
@click.option("--n-heads", "--heads", metavar="N", help="Change the number of heads.")
@click.option("--n-layers", "--layers", metavar="N", help="Change the layers in each stack.")
@click.option("--vocab-size", metavar="N", help="Change the size of the vocabulary.")
@click.option("--architecture", metavar="CLASS", help="Count this class, such as BertForMaskedLM.")
@click.option("--route", type=click.Choice(ROUTES), help="Count this way, not the first that can.")
@click.option("--batch", metavar="N", default="1", help="Sequences in a batch.  [default: 1]")
@click.option("--length", metavar="N", help="Tokens in a sequence.  [default: 512]")
@click.option("--source-length", metavar="N", help="Tokens in a source, if not as many.")
@click.option("--precision", default="float32", show_default=True, help=f"{', '.join(BITS)}.")
@click.option(
    "--cache-precision", help="[default: the weights', or bfloat16 if they are quantised]"
)
@click.option("--depth", type=click.IntRange(0), metavar="N", help="Levels of the tree to show.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON; a list, for several sources.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, a row for each part.")
def count(
    sources: tuple[str, ...],
    changes: tuple[str, ...],
    route: str | None,
    precision: str,
    cache_precision: str | None,
    depth: int | None,
    as_json: bool,
    as_csv: bool,
    **options: str | None,
) -> None:
    """Count a model's parameters, FLOPs and memory.

    SOURCE is a preset, a config.json, a safetensors file, a model's folder or a hub name. No
    weights are loaded or downloaded. A family listed below is counted in closed form; any other
    design from the headers of its weights, or else by transformers, if that is installed.

    Several sources are shown side by side, and a change applies to each of them.
    """
    if as_json and as_csv:
        raise ValueError("--json and --csv are both given; choose one")
    given = {name: _value(text) for name, text in options.items() if text is not None}
    sizes = {name: given.pop(name, None) for name in ("batch", "length", "source_length")}
    overrides = {"route": route} | given | dict(map(_change, changes))
    models = [counting.count(source, **overrides) for source in sources]
    form = "json" if as_json else "csv" if as_csv else "text"
    precisions = {"precision": precision, "cache_precision": cache_precision}
    _print(counting.report(*models, form=form, depth=depth, **precisions, **sizes))


def _change(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise ValueError(f"--set {text!r} has no value; write KEY=VALUE, as in --set d_ff=1024")
    return key.strip(), _value(value)


def _value(text: str) -> Any:
    """What was typed, as a number, a switch, null or a list if it is one. ``count`` checks it."""
    words = {"true": True, "false": False, "null": None, "none": None}
    for parse in (lambda word: words[word.strip().lower()], int, json.loads):
        try:
            return parse(text)
        except (KeyError, ValueError, RecursionError):
            continue
    return text


def _print(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    try:
        text.encode(encoding)
    except UnicodeEncodeError:
        text = in_ascii(text).encode(encoding, "backslashreplace").decode(encoding)
    click.echo(text)
