"""Well-known models, by their published hyper-parameters. Other keys keep their defaults."""

from typing import Any

from course_lib.config import TransformerConfig


def _bert(architecture: str, n_layers: int, d: int, h: int, **more: Any) -> dict[str, Any]:
    sizes = {"num_hidden_layers": n_layers, "hidden_size": d, "num_attention_heads": h}
    return {"architectures": [architecture], **sizes, "intermediate_size": 4 * d, **more}


def _gpt(n_layers: int, d: int, h: int, n_positions: int = 1024) -> dict[str, Any]:
    sizes = {"n_layer": n_layers, "n_embd": d, "n_head": h, "n_positions": n_positions}
    return {"architectures": ["GPT2LMHeadModel"], **sizes}


def _t5(n_layers: int, d: int, h: int, d_k: int, d_ff: int) -> dict[str, Any]:
    sizes = {"num_layers": n_layers, "d_model": d, "num_heads": h, "d_kv": d_k, "d_ff": d_ff}
    return {"architectures": ["T5ForConditionalGeneration"], **sizes}


def _llama(
    prefix: str, vocab_size: int, n_layers: int, d: int, h: int, h_kv: int, d_ff: int, **more: Any
) -> dict[str, Any]:
    sizes = {"vocab_size": vocab_size, "num_key_value_heads": h_kv, "intermediate_size": d_ff}
    return _bert(f"{prefix}ForCausalLM", n_layers, d, h, **sizes, **more)


PRESETS: dict[str, TransformerConfig | dict[str, Any]] = {
    "base": TransformerConfig.base(),
    "big": TransformerConfig.big(),
    "bert-base": _bert("BertModel", 12, 768, 12),
    "bert-large": _bert("BertModel", 24, 1024, 16),
    "roberta-base": _bert(
        "RobertaForMaskedLM", 12, 768, 12, max_position_embeddings=514, type_vocab_size=1
    ),
    "distilbert-base": {"architectures": ["DistilBertModel"]},
    "albert-base": _bert("AlbertModel", 12, 768, 12),
    "vit-base": _bert("ViTForImageClassification", 12, 768, 12, num_labels=1000),
    "gpt2": _gpt(12, 768, 12),
    "gpt2-medium": _gpt(24, 1024, 16),
    "gpt2-large": _gpt(36, 1280, 20),
    "gpt2-xl": _gpt(48, 1600, 25),
    "gpt3": _gpt(96, 12288, 96, n_positions=2048),
    "t5-small": _t5(6, 512, 8, 64, 2048),
    "t5-base": _t5(12, 768, 12, 64, 3072),
    "t5-11b": _t5(24, 1024, 128, 128, 65536),
    "bart-large": {"architectures": ["BartModel"]},
    "llama-2-7b": _llama("Llama", 32000, 32, 4096, 32, 32, 11008),
    "llama-2-70b": _llama("Llama", 32000, 80, 8192, 64, 8, 28672),
    "llama-3-8b": _llama("Llama", 128256, 32, 4096, 32, 8, 14336),
    "llama-3-70b": _llama("Llama", 128256, 80, 8192, 64, 8, 28672),
    "llama-3.1-405b": _llama("Llama", 128256, 126, 16384, 128, 8, 53248),
    "mistral-7b": _llama("Mistral", 32000, 32, 4096, 32, 8, 14336),
    "mixtral-8x7b": _llama("Mixtral", 32000, 32, 4096, 32, 8, 14336, num_local_experts=8),
    "gemma-2-9b": _llama("Gemma2", 256000, 42, 3584, 16, 8, 14336, head_dim=256),
    "qwen3-0.6b": _llama(
        "Qwen3", 151936, 28, 1024, 16, 8, 3072, head_dim=128, tie_word_embeddings=True
    ),
    "qwen3-8b": _llama("Qwen3", 151936, 36, 4096, 32, 8, 12288, head_dim=128),
    "qwen3-30b-a3b": _llama("Qwen3Moe", 151936, 48, 2048, 32, 4, 6144, head_dim=128),
    "qwen3-235b-a22b": _llama(
        "Qwen3Moe", 151936, 94, 4096, 64, 4, 12288, head_dim=128, moe_intermediate_size=1536
    ),
    "deepseek-v3": {"architectures": ["DeepseekV3ForCausalLM"], "num_nextn_predict_layers": 1},
    "kimi-k2": _llama(
        "DeepseekV3", 163840, 61, 7168, 64, 64, 18432, n_routed_experts=384, first_k_dense_replace=1
    ),
}

NOTES = {"gpt3": "GPT-3's weights are not public: this is GPT-2's design at GPT-3's sizes."}
