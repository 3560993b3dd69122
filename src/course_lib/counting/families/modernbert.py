"""ModernBERT: an encoder with rotary positions, pre-norm and a gated feed-forward."""

from course_lib.counting.configs.settings import Family, Settings
from course_lib.counting.families.heads import (
    Parts,
    choice,
    labelled_span,
    once,
    sequence_classifier,
    token_classifier,
    vocabulary_layer,
)
from course_lib.counting.modern import gated_feed_forward
from course_lib.counting.parts import attention, embedding, linear, norm
from course_lib.counting.tree import Part, group


def modernbert(c: Settings) -> Parts:
    d, h, n_layers = c.hidden_size, c.num_attention_heads, c.num_hidden_layers
    d_k = c.head_width("hidden_size", "num_attention_heads")
    layer = group(
        "layers",
        attention("attention", d, h, d_k, d_k, c.attention_bias),
        norm("feed-forward norm", d, c.norm_bias),
        gated_feed_forward("feed-forward", d, c.intermediate_size, c.mlp_bias),
    )
    # The first layer has no norm before its attention, since the embedding has just had one.
    attention_norms = norm("attention norms", d, c.norm_bias).times(n_layers - 1)
    final_norm = norm("final norm", d, c.norm_bias)
    return [
        group("embedding", embedding("tokens", c.vocab_size, d), norm("norm", d, c.norm_bias)),
        group("encoder", layer.times(n_layers), attention_norms, final_norm),
    ]


def head(c: Settings) -> Part:
    d = c.hidden_size
    return group("head", linear("dense", d, d, c.classifier_bias), norm("norm", d, c.norm_bias))


def token_head(c: Settings) -> Parts:
    return [head(c)]


def sequence_head(c: Settings) -> Parts:
    return [once(head(c))]


def words(c: Settings) -> Parts:
    return [vocabulary_layer(c, c.hidden_size, c.decoder_bias)]


MODERNBERT = Family(
    "modernbert",
    "ModernBert",
    defaults={
        "vocab_size": 50368,
        "hidden_size": 768,
        "num_hidden_layers": 22,
        "num_attention_heads": 12,
        "intermediate_size": 1152,
        "max_position_embeddings": 8192,
        "hidden_activation": "gelu",
        "classifier_activation": "gelu",
        "norm_bias": False,
        "attention_bias": False,
        "mlp_bias": False,
        "classifier_bias": False,
        "decoder_bias": True,
        "tie_word_embeddings": True,
        "num_labels": 2,
    },
    classes={
        "Model": (modernbert,),
        "ForMaskedLM": (modernbert, token_head, words),
        "ForSequenceClassification": (modernbert, sequence_head, sequence_classifier),
        "ForMultipleChoice": (modernbert, sequence_head, choice),
        "ForTokenClassification": (modernbert, token_head, token_classifier),
        "ForQuestionAnswering": (modernbert, token_head, labelled_span),
    },
)
