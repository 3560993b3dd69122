"""T5: an encoder and a decoder with no biases, which learn a score for each distance."""

from dataclasses import replace

from course_lib.counting.configs.settings import ACTIVATIONS, Family, Settings, show
from course_lib.counting.families.heads import (
    Parts,
    labelled_span,
    language_model,
    token_classifier,
    two_layer_classifier,
)
from course_lib.counting.modern import gated_feed_forward, rms_norm
from course_lib.counting.parts import attention, causal, cross, embedding, feed_forward
from course_lib.counting.sizes import Size
from course_lib.counting.tree import Part, group


def stack(c: Settings, side: str, n_layers: int) -> Part:
    d, h, d_k, in_decoder = c.d_model, c.num_heads, c.d_kv, side == "decoder"
    own = attention("attention", d, h, d_k, d_k, bias=False)
    network = gated_feed_forward if is_gated(c) else feed_forward
    layer = group(
        "layers",
        rms_norm("attention norm", d),
        causal(own) if in_decoder else own,
        rms_norm("cross-attention norm", d) if in_decoder else None,
        cross(replace(own, name="cross-attention")) if in_decoder else None,
        rms_norm("feed-forward norm", d),
        network("feed-forward", d, c.d_ff, bias=False),
    )
    distances = embedding("distances", c.relative_attention_num_buckets, h, kind="positions")
    return group(side, distances, layer.times(n_layers), rms_norm("final norm", d))


def is_gated(c: Settings) -> bool:
    name = c.feed_forward_proj
    if not isinstance(name, str) or name.removeprefix("gated-") not in ACTIVATIONS:
        raise ValueError(f"feed_forward_proj={show(name)} is unknown; try relu or gated-gelu")
    return c.is_gated_act if "is_gated_act" in c.given else name.startswith("gated-")


def t5_encoder(c: Settings) -> Parts:
    if c.is_decoder:
        raise ValueError("is_decoder=true puts cross-attention in T5's encoder; set it to false")
    return [embedding("embedding", c.vocab_size, c.d_model), stack(c, "encoder", c.num_layers)]


def t5(c: Settings) -> Parts:
    # The decoder's default depth is settled before the alias num_hidden_layers is read.
    unaliased = c.given.get("num_layers", c.family.defaults["num_layers"])
    default = c.num_layers if unaliased == c.num_layers else Size("N_dec", unaliased)
    return [
        embedding("embedding", c.vocab_size, c.d_model),
        replace(stack(c, "encoder", c.num_layers), reads="source"),
        stack(c, "decoder", c.num_decoder_layers or default),
    ]


def words(c: Settings) -> Parts:
    if not c.tie_word_embeddings:
        c.note(
            "The output matrix is counted on its own, as from_pretrained loads it; transformers 5 "
            "ties it in a model built from the config alone."
        )
    elif (
        c.given.get("scale_decoder_outputs") is False and "tie_word_embeddings" not in c.overridden
    ):
        raise ValueError(
            "scale_decoder_outputs=false marks a T5 that was untied before transformers 5 saved "
            "it, and only its weights can say if it still is; override tie_word_embeddings"
        )
    return language_model(c)


T5 = Family(
    "t5",
    "T5",
    defaults={
        "vocab_size": 32128,
        "d_model": 512,
        "num_layers": 6,
        "num_decoder_layers": None,
        "num_heads": 8,
        "d_kv": 64,
        "d_ff": 2048,
        "relative_attention_num_buckets": 32,
        "feed_forward_proj": "relu",
        "dense_act_fn": "relu",
        "is_gated_act": False,
        "is_decoder": False,
        "tie_word_embeddings": True,
        "num_labels": 2,
    },
    aliases={
        "hidden_size": "d_model",
        "num_hidden_layers": "num_layers",
        "num_attention_heads": "num_heads",
        "head_dim": "d_kv",
    },
    classes={
        "Model": (t5,),
        "ForConditionalGeneration": (t5, words),
        "EncoderModel": (t5_encoder,),
        "ForSequenceClassification": (t5, two_layer_classifier),
        "ForTokenClassification": (t5_encoder, token_classifier),
        "ForQuestionAnswering": (t5, labelled_span),
    },
)
