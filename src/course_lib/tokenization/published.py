"""Reading a published model's tokenizer files as transformers does, or refusing them by name."""

import os

from course_lib import hub, model_files
from course_lib.files import PathLike
from course_lib.tokenization import storage
from course_lib.tokenization.checks import require
from course_lib.tokenization.pipelines import FAMILIES, Json, Unsupported, describe

FILES = ("tokenizer.json", "vocab.txt", "vocab.json", "merges.txt")
NO_FILES = (
    "has no tokenizer.json, vocab.txt or vocab.json; check the name, or give the folder that "
    "holds them"
)


def read(source: PathLike) -> Json:
    """The description of the tokenizer in a folder or on the hub, as ``storage`` would give it."""
    first = hub.first_of(source, "tokenizer.json", "vocab.txt", "vocab.json")
    if first is None:
        raise ValueError(f"{source} {NO_FILES}")
    path = first if first.name == "tokenizer.json" else None
    pipeline = model_files.read_json(source, path) if path else {}
    config = settings_in(source, "tokenizer_config.json")
    named = config.get("tokenizer_class")
    model = {} if named else settings_in(source, "config.json")
    named = named or model.get("tokenizer_class") or model.get("model_type")
    family = str(named or "").lower().removesuffix("fast").removesuffix("tokenizer")

    older: Json = {}
    if "added_tokens_decoder" not in config:  # Older models spread their settings over more files.
        config |= settings_in(source, "special_tokens_map.json", needed=not path)
        older = settings_in(source, "added_tokens.json", needed=not path)
    try:
        if not path:
            pipeline, family = _from_plain_files(source, family, config)
        description = describe(pipeline, config, older, family, named)
    except Unsupported as error:
        raise ValueError(
            f"{source} has {error}, which course_lib does not reproduce; it reads tokenizers like "
            "BERT's, GPT-2's, RoBERTa's and SmolLM2's, so use transformers for this one"
        ) from None
    except (AttributeError, IndexError, KeyError, TypeError) as error:
        raise ValueError(
            f"the tokenizer files of {source} are damaged (an entry is missing or malformed: "
            f"{error}); {remedy(source)}"
        ) from None
    with storage.blaming(source, remedy(source)):
        storage.check(description)
        unknown = description.get("unknown")
        usable = unknown is None or unknown in pipeline["model"]["vocab"]
        require(usable, f"its vocabulary is empty or lacks {unknown}")
    if (
        description.get("lowercase")
        and "do_lower_case" not in config
        and _has_capitals(description["vocabulary"])
    ):
        # Offline, that file may only seem to be absent, and every capital would be lost.
        hub.first_of(source, "tokenizer_config.json")
    return description


def remedy(source: PathLike) -> str:
    """For a fault in the tokenizer's content, which no one file can be blamed for."""
    name = os.fspath(source)
    if os.path.isdir(name):
        return "copy its files again from where the model came"
    return hub.remedy_for_damage(name, *(file for file in FILES if hub.is_cached(name, file)))


def settings_in(source: PathLike, filename: str, needed: bool = True) -> Json:
    path = hub.find(source, filename, needed)
    return model_files.read_json(source, path) if path else {}


def _has_capitals(tokens: list[str]) -> bool:
    return any(token.istitle() for token in tokens if token.isalpha() and token.isascii())


def _from_plain_files(source: PathLike, family: str, config: Json) -> tuple[Json, str]:
    """What ``tokenizer.json`` would say of a ``vocab.txt``, or a ``vocab.json`` and its merges."""
    wants_merges = family in FAMILIES and FAMILIES[family].kind == "BPE"
    if not wants_merges and (path := hub.find(source, "vocab.txt")):
        text = model_files.read_text(source, path)
        tokens = [line.rstrip() for line in text.rstrip("\n").split("\n")]
        require(
            family or "do_lower_case" in config or not _has_capitals(tokens),
            f"{path} has capitals, but nothing says whether to keep them; put the model's "
            'tokenizer_config.json beside it, or write one that holds {"do_lower_case": false}',
        )
        return {"model": {"type": "WordPiece", "vocab": tokens}, "plain": True}, family or "bert"

    vocabulary = settings_in(source, "vocab.json")
    require(vocabulary, f"{source} {NO_FILES}")
    text = model_files.read_text(source, hub.fetch(source, "merges.txt"))
    lines = [line for line in text.split("\n") if line and not line.startswith("#version")]
    model = {"type": "BPE", "vocab": vocabulary, "merges": lines}
    return {"model": model, "plain": True}, family or "gpt2"
