"""Mixtures of experts: Mixtral, Qwen3-MoE and DeepSeek-V3."""

from course_lib.counting.configs.settings import Family, Settings, show, whole
from course_lib.counting.families.heads import Parts, with_parts
from course_lib.counting.families.llama import (
    COMMON,
    KV_HEADS,
    MISTRAL,
    classes,
    decoder,
    dense,
    layer,
    normed_attention,
    self_attention,
)
from course_lib.counting.modern import gated_feed_forward, mixture_of_experts, rms_norm
from course_lib.counting.parts import linear
from course_lib.counting.sizes import Size
from course_lib.counting.tree import Part


def mixture(c: Settings, d_ff: int, n_experts: int) -> Part:
    n_chosen = c.num_experts_per_tok
    if n_chosen > n_experts:
        c.note(f"This model cannot run: num_experts_per_tok={n_chosen} of {n_experts} experts.")
    return mixture_of_experts("feed-forward", c.hidden_size, d_ff, n_experts, n_chosen)


def partly_dense(c: Settings, attention: Part, experts: Part, n_dense: int) -> Parts:
    """A decoder in which ``n_dense`` of the layers have one feed-forward in place of experts."""
    n_dense = Size("N_dense", n_dense) if n_dense else 0
    return decoder(
        c,
        layer(c, attention, dense(c), "dense layers").times(n_dense),
        layer(c, attention, experts).times(c.num_hidden_layers - n_dense),
    )


def mixtral(c: Settings) -> Parts:
    experts = mixture(c, c.intermediate_size, c.num_local_experts)
    return decoder(c, layer(c, self_attention(c), experts).times(c.num_hidden_layers))


def qwen3_moe(c: Settings) -> Parts:
    """Every ``decoder_sparse_step``-th layer has experts, unless ``mlp_only_layers`` lists it."""
    n_layers, step, listed = c.num_hidden_layers, c.decoder_sparse_step, c.mlp_only_layers
    if not isinstance(listed, list | tuple | None):
        raise ValueError(f"mlp_only_layers={show(listed)} is not a list; give one such as [0, 1]")
    numbers = {whole("mlp_only_layers", index, 0) + 1 for index in listed or ()}
    n_sparse = n_layers // step - sum(n <= n_layers and n % step == 0 for n in numbers)
    experts = mixture(c, c.moe_intermediate_size, c.num_experts)
    return partly_dense(c, normed_attention(c), experts, int(n_layers) - int(n_sparse))


def latent_attention(c: Settings) -> Part:
    """Keys and values are made from one short vector for each token, and only that is cached."""
    d, h, bias = c.hidden_size, c.num_attention_heads, c.attention_bias
    d_rope, d_plain, d_v = c.qk_rope_head_dim, c.qk_nope_head_dim, c.v_head_dim
    r_q, r_kv, d_k = c.q_lora_rank, c.kv_lora_rank, d_plain + d_rope
    shrink_query = (
        (linear("query latent", d, r_q, bias), rms_norm("query norm", r_q)) if r_q else ()
    )
    projections = (
        *shrink_query,
        linear("query", r_q or d, h * d_k, bias=False),
        linear("latent", d, r_kv + d_rope, bias),
        rms_norm("latent norm", r_kv),
        linear("key and value", r_kv, h * (d_plain + d_v), bias=False),
        linear("output", h * d_v, d, bias),
    )
    return Part(
        "attention",
        children=projections,
        kind="attention",
        pair_products=h * (d_k + d_v),
        cached=r_kv + d_rope,
    )


def deepseek_v3(c: Settings) -> Parts:
    """The first few layers are dense. The rest have experts, some of which every token visits."""
    d, d_expert = c.hidden_size, c.moe_intermediate_size
    shared = gated_feed_forward("shared experts", d, c.n_shared_experts * d_expert)
    experts = with_parts(mixture(c, d_expert, c.n_routed_experts), shared)
    if c.given.get("num_nextn_predict_layers"):
        c.note("The class does not load the checkpoint's num_nextn_predict_layers: not counted.")
    n_dense = min(c.first_k_dense_replace, c.num_hidden_layers)
    return partly_dense(c, latent_attention(c), experts, n_dense)


MIXTRAL = Family(
    "mixtral",
    "Mixtral",
    {**MISTRAL.defaults, "num_local_experts": 8, "num_experts_per_tok": 2},
    classes(mixtral),
    new_aliases={"num_experts": "num_local_experts"},
    nullable=KV_HEADS,
)
QWEN3_MOE = Family(
    "qwen3_moe",
    "Qwen3Moe",
    {
        **COMMON,
        "vocab_size": 151936,
        "hidden_size": 2048,
        "num_hidden_layers": 24,
        "num_key_value_heads": 4,
        "intermediate_size": 6144,
        "moe_intermediate_size": 768,
        "num_experts": 128,
        "num_experts_per_tok": 8,
        "decoder_sparse_step": 1,
        "mlp_only_layers": None,
        "attention_bias": False,
    },
    classes(qwen3_moe),
    new_aliases={"num_local_experts": "num_experts"},
)
DEEPSEEK_V3 = Family(
    "deepseek_v3",
    "DeepseekV3",
    {
        **{key: value for key, value in COMMON.items() if key not in ("head_dim", *KV_HEADS)},
        "vocab_size": 129280,
        "hidden_size": 7168,
        "num_hidden_layers": 61,
        "num_attention_heads": 128,
        "q_lora_rank": 1536,
        "kv_lora_rank": 512,
        "qk_rope_head_dim": 64,
        "qk_nope_head_dim": 128,
        "v_head_dim": 128,
        "intermediate_size": 18432,
        "moe_intermediate_size": 2048,
        "n_routed_experts": 256,
        "n_shared_experts": 1,
        "num_experts_per_tok": 8,
        "first_k_dense_replace": 3,
        "attention_bias": False,
    },
    classes(deepseek_v3, answers_questions=False),
    new_aliases={"num_local_experts": "n_routed_experts"},
    nullable=("q_lora_rank",),
)
