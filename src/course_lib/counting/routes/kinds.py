"""Which kind of part a tensor belongs to, going by the names that models commonly use."""

import re
from collections.abc import Sequence

# The first pattern that is found in a module's path decides.
PATTERNS = [
    ("norm", r"(norm[^.]*|\b(ln|bn)(_[^.]*|\d*))(\.\d+)?$"),
    ("positions", r"position|pos_emb|\bwpe\b|relative_attention_bias|rel_embeddings"),
    ("cross-attention", r"cross_?att|encoder_attn|encdecatt|multihead_attn"),
    ("attention", r"att(ention|n)(?!_hc)|\b(att|sa|mha)\b|\b([qkvo]_proj|query|key|value|qkv)$"),
    (
        "feed-forward",
        r"mlp|ffn(?!_hc)|\bff(wd)?\b|feed_?forward|expert|moe\b|router|densereludense",
    ),
    ("feed-forward", r"\.\d+\.(intermediate|output|fc\d|linear\d|mixer\.gate)\b"),
    ("output", r"head\b|unembed|embed_out|proj_out$|classifier|pooler|predictions|^decoder$"),
    ("output", r"^(cls|score|qa_outputs|output|vocab_transform|vocab_projector)\b"),
    ("embedding", r"embed|\bwte\b|tok_emb|\bshared$"),
]


def kind_of(path: Sequence[str]) -> str:
    name = ".".join(path).lower()
    return next((kind for kind, pattern in PATTERNS if re.search(pattern, name)), "other")
