"""GPT-2 and GPT-NeoX: the paper's decoder, with pre-norm and usually no encoder to attend to."""

from course_lib.counting.configs.settings import Family, Settings
from course_lib.counting.families.heads import (
    Parts,
    answer_span,
    language_model,
    last_token_classifier,
    token_classifier,
)
from course_lib.counting.parts import attention, causal, cross, embedding, feed_forward, norm
from course_lib.counting.tree import group


def gpt2(c: Settings) -> Parts:
    d, h, d_k = c.n_embd, c.n_head, c.head_width("n_embd", "n_head")
    layer = group(
        "layers",
        norm("attention norm", d),
        causal(attention("attention", d, h, d_k, d_k)),
        norm("cross-attention norm", d) if c.add_cross_attention else None,
        cross(attention("cross-attention", d, h, d_k, d_k)) if c.add_cross_attention else None,
        norm("feed-forward norm", d),
        feed_forward("feed-forward", d, c.n_inner or 4 * d),
    )
    positions = embedding("positions", c.n_positions, d, kind="positions")
    return [
        group("embedding", embedding("tokens", c.vocab_size, d), positions),
        group("decoder", layer.times(c.n_layer), norm("final norm", d)),
    ]


GPT2 = Family(
    "gpt2",
    "GPT2",
    defaults={
        "vocab_size": 50257,
        "n_embd": 768,
        "n_layer": 12,
        "n_head": 12,
        "n_inner": None,
        "n_positions": 1024,
        "activation_function": "gelu_new",
        "add_cross_attention": False,
        "tie_word_embeddings": True,
        "num_labels": 2,
    },
    aliases={
        "hidden_size": "n_embd",
        "num_hidden_layers": "n_layer",
        "num_attention_heads": "n_head",
        "max_position_embeddings": "n_positions",
    },
    classes={
        "Model": (gpt2,),
        "LMHeadModel": (gpt2, language_model),
        "ForSequenceClassification": (gpt2, last_token_classifier),
        "ForTokenClassification": (gpt2, token_classifier),
        "ForQuestionAnswering": (gpt2, answer_span),
    },
)


def gpt_neox(c: Settings) -> Parts:
    """Rotary positions have no parameters, so there is no table of positions."""
    d, h = c.hidden_size, c.num_attention_heads
    d_k = c.head_width("hidden_size", "num_attention_heads")
    layer = group(
        "layers",
        norm("attention norm", d),
        causal(attention("attention", d, h, d_k, d_k, c.attention_bias)),
        norm("feed-forward norm", d),
        feed_forward("feed-forward", d, c.intermediate_size),
    )
    decoder = group("decoder", layer.times(c.num_hidden_layers), norm("final norm", d))
    return [embedding("embedding", c.vocab_size, d), decoder]


GPT_NEOX = Family(
    "gpt_neox",
    "GPTNeoX",
    defaults={
        "vocab_size": 50432,
        "hidden_size": 6144,
        "num_hidden_layers": 44,
        "num_attention_heads": 64,
        "intermediate_size": 24576,
        "max_position_embeddings": 2048,
        "hidden_act": "gelu",
        "attention_bias": True,
        "tie_word_embeddings": False,
        "num_labels": 2,
    },
    classes={
        "Model": (gpt_neox,),
        "ForCausalLM": (gpt_neox, language_model),
        "ForSequenceClassification": (gpt_neox, last_token_classifier),
        "ForTokenClassification": (gpt_neox, token_classifier),
        "ForQuestionAnswering": (gpt_neox, answer_span),
    },
)
