"""What many families put on top of their layers, and two ways to adjust a part."""

from dataclasses import replace

from course_lib.counting.configs.settings import Settings
from course_lib.counting.parts import linear, tied
from course_lib.counting.tree import Part, group

Parts = list[Part | None]


def once(part: Part) -> Part:
    """A part that reads one vector for the whole sequence."""
    return replace(part, reads="sequence")


def with_parts(part: Part, *extra: Part) -> Part:
    """A part with more children. One that has the name of an old child takes its place."""
    children = {child.name: child for child in (*part.children, *extra)}
    return replace(part, children=tuple(children.values()))


def width(c: Settings) -> int:
    """The model's width, under whichever key the family keeps it."""
    return c.values[c.family.aliases.get("hidden_size", "hidden_size")]


def vocabulary_layer(c: Settings, d: int, bias: bool) -> Part:
    """The linear layer that scores every token, perhaps with the embedding table as its matrix."""
    output = linear("output", d, c.vocab_size, bias)
    return tied(output, "embedding") if c.tie_word_embeddings else output


def language_model(c: Settings) -> Parts:
    return [vocabulary_layer(c, width(c), bias=False)]


def pooler(c: Settings) -> Parts:
    return [once(linear("pooler", width(c), width(c)))]


def sequence_classifier(c: Settings) -> Parts:
    return [once(linear("classifier", width(c), c.labels()))]


def two_layer_classifier(c: Settings) -> Parts:
    d = width(c)
    return [once(group("classifier", linear("dense", d, d), linear("labels", d, c.labels())))]


def last_token_classifier(c: Settings) -> Parts:
    """A decoder's classifier has no bias. It scores every position and keeps the last."""
    return [linear("classifier", width(c), c.labels(), bias=False)]


def token_classifier(c: Settings) -> Parts:
    return [linear("classifier", width(c), c.labels())]


def answer_span(c: Settings) -> Parts:
    """A score for "the answer starts here" and one for "it ends here", whatever the labels."""
    return [linear("answer span", width(c), 2)]


def labelled_span(c: Settings) -> Parts:
    """As ``answer_span``, in the families that take its two outputs from the number of labels."""
    return [linear("answer span", width(c), c.labels())]


def choice(c: Settings) -> Parts:
    return [once(linear("choice", width(c), 1))]
