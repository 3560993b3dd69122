"""A model with its tokenizer: text in, text out."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn

from course_lib.files import PathLike
from course_lib.generation.chat import ChatTemplate, Message
from course_lib.generation.reading import context_of
from course_lib.generation.writing import check_prompt, stream
from course_lib.pretrained.language_models import check_room, load_language_model, read_config
from course_lib.tokenization import BPE
from course_lib.tokenization.published import settings_in
from course_lib.training.room import blaming_the_machine
from course_lib.training.storage.state import move


@dataclass
class Writer:
    model: nn.Module
    tokenizer: BPE
    stop: set[int]

    @staticmethod
    def load(
        source: PathLike, prompt: str | None = None, *, device: torch.device | None = None
    ) -> "Writer":
        """Whatever can be refused, such as this prompt, is refused before the weights are read."""
        _, config = read_config(source)
        check_room(source, config)
        tokenizer = BPE.from_pretrained(source)
        if prompt is not None:
            check_prompt(len(tokenizer.encode(prompt)), config.max_length)
        with blaming_the_machine(f"loading {source}"):
            model: nn.Module = load_language_model(source)
        return Writer(
            move(model, device) if device else model, tokenizer, _stop_ids(source, tokenizer)
        )

    def carry_on(self, ids: list[int], max_new_tokens: int, **sampling: Any) -> Iterator[str]:
        """The text that follows these ids, in pieces of whole characters."""
        new = stream(self.model, ids, max_new_tokens, stop=self.stop, **sampling)
        # Some models have spare rows in their table, which stand for no text.
        return self.tokenizer.decode_stream(n for n in new if n < self.tokenizer.vocab_size)

    def fit(
        self, template: ChatTemplate, messages: list[Message], room: int
    ) -> tuple[list[Message], list[int]]:
        """A conversation and its ids, less its oldest exchanges if it leaves too little room."""
        first = 1 if messages[0]["role"] == "system" else 0
        context = context_of(self.model)
        while True:
            # The template writes any marker that opens a text, so the tokenizer must add none.
            ids = self.tokenizer.encode(template.render(messages), add_special_tokens=False)
            fits = context is None or len(ids) + min(room, context // 2) <= context
            if fits or len(messages) == first + 1:
                check_prompt(len(ids), context)
                return messages, ids
            messages = messages[:first] + messages[first + 2 :]


def _stop_ids(source: PathLike, tokenizer: BPE) -> set[int]:
    """Every token that the model's files name as the end of a text or of a turn."""
    ends: list[object] = []
    for filename in ("config.json", "generation_config.json"):
        named = settings_in(source, filename, needed=False).get("eos_token_id")
        ends += named if isinstance(named, list) else [named]
    token = settings_in(source, "tokenizer_config.json").get("eos_token")
    token = token.get("content") if isinstance(token, dict) else token
    if token in tokenizer.special_tokens:
        ends.append(tokenizer.token_to_id(token))
    return {end for end in ends if isinstance(end, int) and end >= 0}
