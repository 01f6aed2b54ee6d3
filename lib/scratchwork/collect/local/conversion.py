"""Convert a SmolLM2 or SmolLM3 checkpoint (Llama layers, byte-level BPE) to GGUF, without torch."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy the bfloat16 that checkpoints are stored in)
import numpy as np
import safetensors

from scratchwork.records import StudyError
from scratchwork.storage import json_object

# For each design: its architecture, the stages of its pre-tokenizer, and llama.cpp's name for those.
DESIGNS = {
    "llama": (gguf.MODEL_ARCH.LLAMA, ["Digits", "ByteLevel"], "smollm"),
    "smollm3": (gguf.MODEL_ARCH.SMOLLM3, ["Split", "ByteLevel"], "smaug-bpe"),
}


def check_convertible(folder: Path, name: str) -> None:
    """Refuse any other design: it would convert without complaint and then talk nonsense."""
    config, tokenizer = json_object(folder / "config.json"), json_object(folder / "tokenizer.json")
    stages = (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", [])
    _, expected, _ = DESIGNS.get(config.get("model_type", ""), (None, None, None))
    if (
        [stage["type"] for stage in stages] != expected
        or config.get("rope_scaling")
        or config.get("no_rope_layer_interval", 4) != 4  # llama.cpp has SmolLM3's built in
    ):
        raise StudyError(
            f"{name} is not of the SmolLM2 or SmolLM3 design, the only ones converted here. "
            "Name a GGUF file instead, as in `model: OWNER/REPOSITORY/FILE.gguf`."
        )


def convert(folder: Path, target: Path, quantization: str) -> None:
    config = json_object(folder / "config.json")
    architecture, _, pre_tokenizer = DESIGNS[config["model_type"]]
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture])
    _add_shape(writer, config)
    _add_vocabulary(writer, json_object(folder / "tokenizer.json"), config, pre_tokenizer)
    if (template := folder / "chat_template.jinja").exists():
        writer.add_chat_template(template.read_text(encoding="utf-8"))
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    for name, weights in _tensors(folder):
        if name.endswith("q_proj.weight"):
            weights = _interleave_rotary(weights, config["num_attention_heads"])
        elif name.endswith("k_proj.weight"):
            weights = _interleave_rotary(weights, config["num_key_value_heads"])
        kind = gguf.GGMLQuantizationType[_tensor_quantization(name, weights.ndim, quantization)]
        gguf_name = names.get_name(name, try_suffixes=(".weight",))
        if gguf_name is None:
            raise StudyError(f"Cannot convert the tensor {name}. Give a GGUF file instead.")
        writer.add_tensor(gguf_name, gguf.quants.quantize(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _tensor_quantization(name: str, dimensions: int, quantization: str) -> str:
    if dimensions == 1:
        return "F32"
    # The embedding doubles as the output layer, where four bits cost the most accuracy.
    if quantization == "Q4_0" and ("embed_tokens" in name or "lm_head" in name):
        return "Q8_0"
    return quantization


def _tensors(folder: Path) -> Iterator[tuple[str, np.ndarray]]:
    for path in sorted(folder.glob("*.safetensors")):
        with safetensors.safe_open(path, "numpy") as shard:  # mapped, since a shard can be 5 GB
            for name in sorted(shard.keys()):
                yield name, shard.get_tensor(name).astype(np.float32)


def _interleave_rotary(weights: np.ndarray, heads: int) -> np.ndarray:
    """The hub keeps each head's rotary pairs in two halves; llama.cpp wants them side by side."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _add_vocabulary(writer: gguf.GGUFWriter, tokenizer: dict[str, Any], config: dict[str, Any], pre: str) -> None:
    model, added = tokenizer["model"], tokenizer["added_tokens"]
    vocabulary = model["vocab"] | {token["content"]: token["id"] for token in added}
    tokens = sorted(vocabulary, key=vocabulary.get)
    # A control token is left out of the reply's text, and <think> or <tool_call> must stay in it.
    kinds = {t["content"]: gguf.TokenType.CONTROL if t["special"] else gguf.TokenType.USER_DEFINED for t in added}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pre)
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.get(token, gguf.TokenType.NORMAL) for token in tokens])
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in model["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
