"""The Vision Transformer: an encoder whose tokens are the patches of a picture."""

from dataclasses import replace

from course_lib.counting.configs.settings import Family, Settings, whole
from course_lib.counting.families.heads import Parts, once, sequence_classifier, with_parts
from course_lib.counting.parts import attention, embedding, feed_forward, linear, norm
from course_lib.counting.sizes import Size
from course_lib.counting.tree import Part, group


def vit(c: Settings) -> Parts:
    d, h = c.hidden_size, c.num_attention_heads
    d_k = c.head_dim or c.head_width("hidden_size", "num_attention_heads")
    if h * d_k != d:
        c.as_in_version_5("head_dim sets the width of a head")
    layer = group(
        "layers",
        norm("attention norm", d),
        with_parts(
            attention("attention", d, h, d_k, d_k, c.qkv_bias), linear("output", h * d_k, d)
        ),
        norm("feed-forward norm", d),
        feed_forward("feed-forward", d, c.intermediate_size),
    )
    encoder = group("encoder", layer.times(c.num_hidden_layers), norm("final norm", d))
    return [patch_embedding(c), encoder]


def patch_embedding(c: Settings) -> Part:
    (height, breadth), (patch_height, patch_breadth) = (
        sides(c, "image_size"),
        sides(c, "patch_size"),
    )
    n_patches = Size("patches", (height // patch_height) * (breadth // patch_breadth))
    pixels = Size("pixels", patch_height * patch_breadth)
    return group(
        "embedding",
        replace(linear("patches", c.num_channels * pixels, c.hidden_size), reads="patches"),
        embedding("class token", 1, c.hidden_size),
        embedding("positions", n_patches + 1, c.hidden_size, kind="positions"),
        kind="embedding",
    )


def sides(c: Settings, key: str) -> tuple[int, int]:
    value = c.values[key]
    first, second = value if isinstance(value, list | tuple) and len(value) == 2 else (value, value)
    return whole(key, first), whole(key, second)


def pooler(c: Settings) -> Parts:
    return [once(linear("pooler", c.hidden_size, c.pooler_output_size or c.hidden_size))]


def pixel_head(c: Settings) -> Parts:
    pixels = linear("pixels", c.hidden_size, c.num_channels * c.encoder_stride * c.encoder_stride)
    return [embedding("mask token", 1, c.hidden_size), replace(pixels, reads="patches")]


VIT = Family(
    "vit",
    "ViT",
    defaults={
        "hidden_size": 768,
        "num_hidden_layers": 12,
        "num_attention_heads": 12,
        "head_dim": None,
        "intermediate_size": 3072,
        "image_size": (224, 224),
        "patch_size": (16, 16),
        "num_channels": 3,
        "encoder_stride": 16,
        "pooler_output_size": None,
        "hidden_act": "gelu",
        "pooler_act": "tanh",
        "qkv_bias": True,
        "num_labels": 2,
    },
    classes={
        "Model": (vit, pooler),
        "ForImageClassification": (vit, sequence_classifier),
        "ForMaskedImageModeling": (vit, pixel_head),
    },
)
