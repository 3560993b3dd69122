"""BART and Marian: the closest of all to the paper's model."""

from dataclasses import replace

from course_lib.counting.configs.settings import Family, Settings
from course_lib.counting.families.heads import (
    Parts,
    answer_span,
    language_model,
    two_layer_classifier,
)
from course_lib.counting.parts import (
    attention,
    causal,
    cross,
    embedding,
    feed_forward,
    linear,
    norm,
    tied,
)
from course_lib.counting.tree import Part, group


def stack(c: Settings, side: str, *before: Part | None) -> Part:
    d, h, in_decoder = c.d_model, c.values[f"{side}_attention_heads"], side == "decoder"
    d_k = c.head_width("d_model", f"{side}_attention_heads")
    own = attention("attention", d, h, d_k, d_k)
    layer = group(
        "layers",
        causal(own) if in_decoder else own,
        norm("attention norm", d),
        cross(attention("cross-attention", d, h, d_k, d_k)) if in_decoder else None,
        norm("cross-attention norm", d) if in_decoder else None,
        feed_forward("feed-forward", d, c.values[f"{side}_ffn_dim"]),
        norm("feed-forward norm", d),
    )
    whole = group(side, *before, layer.times(c.values[f"{side}_layers"]))
    return whole if in_decoder else replace(whole, reads="source")


def bart_stack(c: Settings, side: str, tokens: Part | None = None) -> Part:
    # BART's table of positions has two rows that are never used.
    positions = embedding("positions", c.max_position_embeddings + 2, c.d_model, kind="positions")
    return stack(c, side, tokens, positions, norm("embedding norm", c.d_model))


def bart(c: Settings) -> Parts:
    own = None
    if not c.tie_word_embeddings:
        c.as_in_version_5("with tie_word_embeddings=false each stack has its own table too")
        own = embedding("tokens", c.vocab_size, c.d_model)
    shared = embedding("embedding", c.vocab_size, c.d_model)
    return [shared, bart_stack(c, "encoder", own), bart_stack(c, "decoder", own)]


def bart_decoder(c: Settings) -> Parts:
    return [embedding("embedding", c.vocab_size, c.d_model), bart_stack(c, "decoder")]


def marian_stack(c: Settings, side: str, tokens: Part | None) -> Part:
    c.note("Marian keeps its sinusoids as frozen parameters, so they are counted.")
    positions = embedding("sinusoids", c.max_position_embeddings, c.d_model, kind="positions")
    return stack(c, side, tokens, positions)


def marian(c: Settings) -> Parts:
    d, shares = c.d_model, c.share_encoder_decoder_embeddings
    target_size = c.decoder_vocab_size or c.vocab_size
    source, target = embedding("tokens", c.vocab_size, d), embedding("tokens", target_size, d)
    one_table = shares and c.tie_word_embeddings
    if not one_table or target_size != c.vocab_size:
        c.as_in_version_5("Marian with two vocabularies, or untied, holds other tables")
    return [
        embedding("embedding", c.vocab_size, d) if shares else None,
        marian_stack(c, "encoder", None if one_table else source),
        marian_stack(c, "decoder", None if one_table else target),
    ]


def marian_words(c: Settings) -> Parts:
    if c.share_encoder_decoder_embeddings:
        return language_model(c)
    output = linear("output", c.d_model, c.decoder_vocab_size or c.vocab_size, bias=False)
    return [tied(output, "decoder/tokens") if c.tie_word_embeddings else output]


def marian_decoder(c: Settings) -> Parts:
    target_size = c.decoder_vocab_size or c.vocab_size
    if target_size != c.vocab_size:
        raise ValueError(
            "decoder_vocab_size differs from vocab_size; a lone decoder needs one size"
        )
    return [embedding("embedding", c.vocab_size, c.d_model), marian_stack(c, "decoder", None)]


BART = Family(
    "bart",
    "Bart",
    defaults={
        "vocab_size": 50265,
        "d_model": 1024,
        "encoder_layers": 12,
        "decoder_layers": 12,
        "encoder_attention_heads": 16,
        "decoder_attention_heads": 16,
        "encoder_ffn_dim": 4096,
        "decoder_ffn_dim": 4096,
        "max_position_embeddings": 1024,
        "activation_function": "gelu",
        "tie_word_embeddings": True,
        "num_labels": 3,
    },
    aliases={"hidden_size": "d_model", "num_attention_heads": "encoder_attention_heads"},
    new_aliases={"num_hidden_layers": "encoder_layers"},
    classes={
        "Model": (bart,),
        "ForConditionalGeneration": (bart, language_model),
        "ForCausalLM": (bart_decoder, language_model),
        "ForSequenceClassification": (bart, two_layer_classifier),
        "ForQuestionAnswering": (bart, answer_span),
    },
)

MARIAN = Family(
    "marian",
    "Marian",
    defaults={
        **{key: value for key, value in BART.defaults.items() if key != "num_labels"},
        "vocab_size": 58101,
        "decoder_vocab_size": None,
        "share_encoder_decoder_embeddings": True,
    },
    aliases=BART.aliases,
    new_aliases=BART.new_aliases,
    classes={
        "Model": (marian,),
        "MTModel": (marian, marian_words),
        "ForCausalLM": (marian_decoder, language_model),
    },
)
