"""BERT and its close relatives: RoBERTa, XLM-RoBERTa, DistilBERT, ALBERT and ELECTRA."""

from dataclasses import replace

from course_lib.counting.configs.settings import Family, Settings, show
from course_lib.counting.families.heads import (
    Parts,
    answer_span,
    choice,
    labelled_span,
    once,
    pooler,
    sequence_classifier,
    token_classifier,
    two_layer_classifier,
    vocabulary_layer,
    width,
)
from course_lib.counting.parts import (
    attention,
    causal,
    cross,
    embedding,
    feed_forward,
    linear,
    norm,
)
from course_lib.counting.tree import Part, group


def bert(c: Settings) -> Parts:
    layers = bert_layer(c).times(c.num_hidden_layers)
    return [bert_embedding(c, c.hidden_size), group("encoder", layers)]


def bert_embedding(c: Settings, d: int) -> Part:
    if c.position_embedding_type != "absolute":
        raise ValueError(
            f"position_embedding_type={show(c.position_embedding_type)} is not counted, because "
            'transformers 4 and 5 build different models from it; only "absolute" is'
        )
    return group(
        "embedding",
        embedding("tokens", c.vocab_size, d),
        embedding("positions", c.max_position_embeddings, d, kind="positions"),
        embedding("segments", c.type_vocab_size, d),
        norm("norm", d),
    )


def bert_layer(c: Settings) -> Part:
    d, h = c.hidden_size, c.num_attention_heads
    d_k = c.head_width("hidden_size", "num_attention_heads")
    is_decoder, has_cross = c.values.get("is_decoder"), c.values.get("add_cross_attention")
    if has_cross and not is_decoder:
        raise ValueError("add_cross_attention is only for a decoder; set is_decoder=true as well")
    own = attention("attention", d, h, d_k, d_k)
    return group(
        "layers",
        causal(own) if is_decoder else own,
        norm("attention norm", d),
        cross(attention("cross-attention", d, h, d_k, d_k)) if has_cross else None,
        norm("cross-attention norm", d) if has_cross else None,
        feed_forward("feed-forward", d, c.intermediate_size),
        norm("feed-forward norm", d),
    )


def word_head(c: Settings) -> Parts:
    """One more linear layer and a norm, then a score for every token."""
    d = c.values.get("embedding_size") or width(c)
    parts = linear("dense", width(c), d), norm("norm", d), vocabulary_layer(c, d, bias=True)
    return [group("word head", *parts)]


def spare_bias(c: Settings) -> Parts:
    if c.tie_word_embeddings:
        return []
    c.as_in_version_5("with tie_word_embeddings=false the output's bias is held twice")
    return [Part("unused output bias", c.vocab_size)]


def next_sentence(c: Settings) -> Parts:
    return [once(linear("next sentence", c.hidden_size, 2))]


BERT = Family(
    "bert",
    "Bert",
    defaults={
        "vocab_size": 30522,
        "hidden_size": 768,
        "num_hidden_layers": 12,
        "num_attention_heads": 12,
        "intermediate_size": 3072,
        "max_position_embeddings": 512,
        "type_vocab_size": 2,
        "position_embedding_type": "absolute",
        "hidden_act": "gelu",
        "is_decoder": False,
        "add_cross_attention": False,
        "tie_word_embeddings": True,
        "num_labels": 2,
    },
    classes={
        "Model": (bert, pooler),
        "ForMaskedLM": (bert, word_head, spare_bias),
        "LMHeadModel": (bert, word_head, spare_bias),
        "ForPreTraining": (bert, pooler, word_head, spare_bias, next_sentence),
        "ForNextSentencePrediction": (bert, pooler, next_sentence),
        "ForSequenceClassification": (bert, pooler, sequence_classifier),
        "ForMultipleChoice": (bert, pooler, choice),
        "ForTokenClassification": (bert, token_classifier),
        "ForQuestionAnswering": (bert, labelled_span),
    },
)

ROBERTA = Family(
    "roberta",
    "Roberta",
    defaults={**BERT.defaults, "vocab_size": 50265},
    classes={
        "Model": (bert, pooler),
        "ForMaskedLM": (bert, word_head, spare_bias),
        "ForCausalLM": (bert, word_head, spare_bias),
        "ForSequenceClassification": (bert, two_layer_classifier),
        "ForMultipleChoice": (bert, pooler, choice),
        "ForTokenClassification": (bert, token_classifier),
        "ForQuestionAnswering": (bert, labelled_span),
    },
)

XLM_ROBERTA = replace(ROBERTA, name="xlm-roberta", prefix="XLMRoberta", defaults=BERT.defaults)


def distilbert(c: Settings) -> Parts:
    """BERT with no segments, and with other names for its keys."""
    d, h, d_k = c.dim, c.n_heads, c.head_width("dim", "n_heads")
    tokens = embedding("tokens", c.vocab_size, d)
    positions = embedding("positions", c.max_position_embeddings, d, kind="positions")
    layer = group(
        "layers",
        attention("attention", d, h, d_k, d_k),
        norm("attention norm", d),
        feed_forward("feed-forward", d, c.hidden_dim),
        norm("feed-forward norm", d),
    )
    return [
        group("embedding", tokens, positions, norm("norm", d)),
        group("encoder", layer.times(c.n_layers)),
    ]


def strict_span(c: Settings) -> Parts:
    if c.labels() != 2:
        raise ValueError(f"an answer has a start and an end, but num_labels={c.labels()}; give 2")
    return answer_span(c)


DISTILBERT = Family(
    "distilbert",
    "DistilBert",
    defaults={
        "vocab_size": 30522,
        "dim": 768,
        "n_layers": 6,
        "n_heads": 12,
        "hidden_dim": 3072,
        "max_position_embeddings": 512,
        "activation": "gelu",
        "tie_word_embeddings": True,
        "num_labels": 2,
    },
    aliases={
        "hidden_size": "dim",
        "num_attention_heads": "n_heads",
        "num_hidden_layers": "n_layers",
    },
    classes={
        "Model": (distilbert,),
        "ForMaskedLM": (distilbert, word_head),
        "ForSequenceClassification": (distilbert, two_layer_classifier),
        "ForMultipleChoice": (distilbert, pooler, choice),
        "ForTokenClassification": (distilbert, token_classifier),
        "ForQuestionAnswering": (distilbert, strict_span),
    },
)


def albert(c: Settings) -> Parts:
    """Narrow embeddings, and a few layers that are run again and again."""
    inner = bert_layer(c).times(c.inner_group_num)
    shared = group("shared groups", inner).times(c.num_hidden_groups, runs=c.num_hidden_layers)
    return [bert_embedding(c, c.embedding_size), widen(c), group("encoder", shared)]


def widen(c: Settings) -> Part:
    return replace(linear("widen", c.embedding_size, c.hidden_size), kind="embedding")


ALBERT = Family(
    "albert",
    "Albert",
    defaults={
        "vocab_size": 30000,
        "embedding_size": 128,
        "hidden_size": 4096,
        "num_hidden_layers": 12,
        "num_hidden_groups": 1,
        "inner_group_num": 1,
        "num_attention_heads": 64,
        "intermediate_size": 16384,
        "max_position_embeddings": 512,
        "type_vocab_size": 2,
        "position_embedding_type": "absolute",
        "hidden_act": "gelu_new",
        "tie_word_embeddings": True,
        "num_labels": 2,
    },
    classes={
        "Model": (albert, pooler),
        "ForMaskedLM": (albert, word_head, spare_bias),
        "ForPreTraining": (albert, pooler, word_head, spare_bias, sequence_classifier),
        "ForSequenceClassification": (albert, pooler, sequence_classifier),
        "ForMultipleChoice": (albert, pooler, choice),
        "ForTokenClassification": (albert, token_classifier),
        "ForQuestionAnswering": (albert, labelled_span),
    },
)


def electra(c: Settings) -> Parts:
    """BERT whose embeddings may be narrower than its layers."""
    return [
        bert_embedding(c, c.embedding_size),
        widen(c) if c.embedding_size != c.hidden_size else None,
        group("encoder", bert_layer(c).times(c.num_hidden_layers)),
    ]


def discriminator(c: Settings) -> Parts:
    d = c.hidden_size
    return [group("discriminator", linear("dense", d, d), linear("was replaced", d, 1))]


ELECTRA = Family(
    "electra",
    "Electra",
    defaults={
        **BERT.defaults,
        "embedding_size": 128,
        "hidden_size": 256,
        "num_attention_heads": 4,
        "intermediate_size": 1024,
    },
    classes={
        "Model": (electra,),
        "ForPreTraining": (electra, discriminator),
        "ForMaskedLM": (electra, word_head),
        "ForCausalLM": (electra, word_head),
        "ForSequenceClassification": (electra, two_layer_classifier),
        "ForTokenClassification": (electra, token_classifier),
        "ForQuestionAnswering": (electra, labelled_span),
    },
)
