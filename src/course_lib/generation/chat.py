"""A chat model's own way of writing a conversation down as one text."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, NoReturn

from jinja2 import TemplateSyntaxError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from course_lib import hub, model_files
from course_lib.files import PathLike
from course_lib.tokenization.published import settings_in

Message = Mapping[str, str]

FILE, SETTINGS = "chat_template.jinja", "tokenizer_config.json"


@dataclass(frozen=True)
class ChatTemplate:
    """A Jinja template that comes with a model. It is a stranger's code, so it runs in a sandbox.

    Attributes:
        source: The template.
        tokens: The special tokens that it may name, such as ``eos_token``.
    """

    source: str
    tokens: Mapping[str, str] = field(default_factory=dict, kw_only=True)

    @staticmethod
    def from_pretrained(name_or_folder: PathLike) -> "ChatTemplate":
        """Read the template of a model on the hub or in a folder."""
        settings = settings_in(name_or_folder, SETTINGS)
        if settings.get("chat_template"):
            path = hub.find(name_or_folder, FILE, needed=False)
        else:  # Offline, this says that it cannot look, and not that there is no template.
            path = hub.first_of(name_or_folder, FILE, *([] if settings else [SETTINGS]))
        source = settings.get("chat_template")
        if path and path.name == FILE:
            source = _read_template(name_or_folder, path)
        if isinstance(source, list):  # Several, each with a name.
            named = [each for each in source if isinstance(each, dict)]
            source = {each.get("name"): each.get("template") for each in named}.get("default")
        if not source or not isinstance(source, str):
            raise ValueError(
                f"{name_or_folder} has no chat template, so it only carries on a text; for a "
                f"conversation, choose an instructed model such as {hub.SMOLLM2_INSTRUCT}"
            )
        older = settings_in(name_or_folder, "special_tokens_map.json", needed=False)
        tokens = {
            role: token.get("content", "") if isinstance(token, dict) else token
            for role, token in (older | settings).items()
            if role.endswith("_token") and isinstance(token, str | dict)
        }
        return ChatTemplate(source, tokens=tokens)

    def render(self, messages: Sequence[Message], add_generation_prompt: bool = True) -> str:
        """The conversation as the model was trained to read it.

        Each message has a ``role`` (system, user or assistant) and a ``content``.
        ``add_generation_prompt`` ends the text with the opening of the assistant's next turn.
        """
        fit = [isinstance(each, Mapping) and {"role", "content"} <= set(each) for each in messages]
        if not fit or not all(fit):
            raise ValueError(
                f"{messages!r:.60} is not a conversation; give a list such as "
                '[{"role": "user", "content": "Hello"}]'
            )
        try:
            template = _sandbox().from_string(self.source)
            return template.render(
                messages=messages,
                add_generation_prompt=add_generation_prompt,
                tools=None,
                documents=None,
                **self.tokens,
            )
        except Exception as error:  # A template can raise whatever Python can.
            cause = " ".join(str(error).split()) or type(error).__name__
            raise ValueError(f"the model's chat template failed: {cause}") from None


def _read_template(source: PathLike, path: Path) -> str:
    text = model_files.read_text(source, path)
    try:
        _sandbox().parse(text)
    except TemplateSyntaxError as error:  # Any other fault is reported when it is rendered.
        if "end of template" in str(error) or "unexpected char" in str(error):
            raise model_files.damaged(source, path, "it is cut short") from None
    if not text:
        raise model_files.damaged(source, path, "it is empty")
    return text


def _sandbox() -> ImmutableSandboxedEnvironment:
    """With the settings and the functions that published templates rely on."""

    def refuse(message: str) -> NoReturn:
        raise ValueError(message)

    def to_json(value: Any, ensure_ascii: bool = False, **options: Any) -> str:
        return json.dumps(value, ensure_ascii=ensure_ascii, **options)

    sandbox = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    sandbox.filters["tojson"] = to_json
    sandbox.globals["raise_exception"] = refuse
    sandbox.globals["strftime_now"] = lambda layout: datetime.now().strftime(layout)
    return sandbox
