"""Llama and the decoders built like it: Mistral, Qwen 2 and 3, Gemma 2 and Phi-3.

A key that is missing from a family's defaults is one that it ignores: Mistral has no biases,
whatever its config says.
"""

from course_lib.counting.configs.settings import Builder, Family, Settings
from course_lib.counting.families.heads import (
    Parts,
    answer_span,
    language_model,
    last_token_classifier,
    with_parts,
)
from course_lib.counting.modern import gated_feed_forward, grouped_attention, rms_norm
from course_lib.counting.parts import embedding, linear
from course_lib.counting.sizes import Size
from course_lib.counting.tree import Part, group

__all__ = ["layer", "llama"]


def layer(c: Settings, attention: Part, feed_forward: Part, name: str = "layers") -> Part:
    """One pre-norm layer, from its two sublayers."""
    d = c.hidden_size
    return group(
        name,
        rms_norm("attention norm", d),
        attention,
        rms_norm("feed-forward norm", d),
        feed_forward,
    )


def decoder(c: Settings, *layers: Part) -> Parts:
    d = c.hidden_size
    present = [part for part in layers if part.repeats]
    return [
        embedding("embedding", c.vocab_size, d),
        group("decoder", *present, rms_norm("final norm", d)),
    ]


def head_width(c: Settings) -> int:
    d, h = c.hidden_size, c.num_attention_heads
    return c.head_dim or (Size("d_k", d // h) if d % h else d // h)


def self_attention(c: Settings, bias: bool = False) -> Part:
    h, h_kv = c.num_attention_heads, c.num_key_value_heads or c.num_attention_heads
    if h % h_kv:
        c.note(f"This model cannot run: num_key_value_heads={h_kv} does not divide {h} heads.")
    return grouped_attention("attention", c.hidden_size, h, h_kv, head_width(c), bias)


def normed_attention(c: Settings) -> Part:
    """Qwen 3 normalises each head's queries and keys; the heads share the gains."""
    norms = rms_norm("query norm", head_width(c)), rms_norm("key norm", head_width(c))
    return with_parts(self_attention(c, c.attention_bias), *norms)


def dense(c: Settings, bias: bool = False) -> Part:
    return gated_feed_forward("feed-forward", c.hidden_size, c.intermediate_size, bias)


def llama(c: Settings) -> Parts:
    """The parts of a Llama, without a task head."""
    c.head_width("hidden_size", "num_attention_heads")  # Llama insists, even with a head_dim.
    one = layer(c, self_attention(c, c.attention_bias), dense(c, c.mlp_bias))
    return decoder(c, one.times(c.num_hidden_layers))


def mistral(c: Settings) -> Parts:
    return decoder(c, layer(c, self_attention(c), dense(c)).times(c.num_hidden_layers))


def qwen2(c: Settings) -> Parts:
    """Queries, keys and values have biases; nothing else does."""
    output = linear("output", c.num_attention_heads * head_width(c), c.hidden_size, bias=False)
    attention = with_parts(self_attention(c, bias=True), output)
    return decoder(c, layer(c, attention, dense(c)).times(c.num_hidden_layers))


def qwen3(c: Settings) -> Parts:
    return decoder(c, layer(c, normed_attention(c), dense(c)).times(c.num_hidden_layers))


def gemma2(c: Settings) -> Parts:
    """A norm after each sublayer as well as before it."""
    d = c.hidden_size
    after = rms_norm("norm after attention", d), rms_norm("norm after feed-forward", d)
    one = with_parts(layer(c, self_attention(c, c.attention_bias), dense(c)), *after)
    return decoder(c, one.times(c.num_hidden_layers))


def token_classifier(c: Settings) -> Parts:
    if not c.token_classification_bias:
        c.as_in_version_5("token_classification_bias=false removes the classifier's bias")
    return [linear("classifier", c.hidden_size, c.labels(), c.token_classification_bias)]


def classes(body: Builder, answers_questions: bool = True) -> dict[str, tuple[Builder, ...]]:
    """The heads that all of these families share."""
    heads: dict[str, tuple[Builder, ...]] = {
        "Model": (body,),
        "ForCausalLM": (body, language_model),
        "ForSequenceClassification": (body, last_token_classifier),
        "ForTokenClassification": (body, token_classifier),
    }
    return heads | {"ForQuestionAnswering": (body, answer_span)} if answers_questions else heads


COMMON = {
    "vocab_size": 32000,
    "hidden_size": 4096,
    "num_hidden_layers": 32,
    "num_attention_heads": 32,
    "num_key_value_heads": None,
    "head_dim": None,
    "intermediate_size": 11008,
    "max_position_embeddings": 2048,  # Checked, but rotary positions have no parameters.
    "hidden_act": "silu",
    "tie_word_embeddings": False,
    "token_classification_bias": True,
    "num_labels": 2,
}
KV_HEADS = ("num_key_value_heads",)

LLAMA = Family(
    "llama", "Llama", {**COMMON, "attention_bias": False, "mlp_bias": False}, classes(llama)
)
MISTRAL = Family(
    "mistral",
    "Mistral",
    {**COMMON, "num_key_value_heads": 8, "intermediate_size": 14336},
    classes(mistral),
    nullable=KV_HEADS,
)
QWEN2 = Family(
    "qwen2",
    "Qwen2",
    {**COMMON, "vocab_size": 151936, "num_key_value_heads": 32, "intermediate_size": 22016},
    classes(qwen2),
    nullable=KV_HEADS,
)
QWEN3 = Family(
    "qwen3",
    "Qwen3",
    {**QWEN2.defaults, "head_dim": 128, "attention_bias": False},
    classes(qwen3),
    nullable=KV_HEADS,
)
GEMMA2 = Family(
    "gemma2",
    "Gemma2",
    {
        **{key: value for key, value in COMMON.items() if key != "hidden_act"},
        "vocab_size": 256000,
        "hidden_size": 2304,
        "num_hidden_layers": 26,
        "num_attention_heads": 8,
        "num_key_value_heads": 4,
        "head_dim": 256,
        "intermediate_size": 9216,
        "hidden_activation": "gelu_pytorch_tanh",
        "attention_bias": False,
        "tie_word_embeddings": True,
    },
    classes(gemma2, answers_questions=False),
)
# Phi-3 stores Mistral's matrices side by side in fewer tensors, which changes no count.
PHI3 = Family(
    "phi3",
    "Phi3",
    {**COMMON, "vocab_size": 32064, "hidden_size": 3072, "intermediate_size": 8192},
    classes(mistral, answers_questions=False),
)
