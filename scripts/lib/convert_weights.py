"""Turns a publisher's SmolLM3 or Granite 3 weights into one quantised GGUF file, which Ollama can import.

Usage: convert_weights.py FOLDER FILE.gguf, after `pip install gguf safetensors ml_dtypes`
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy
import safetensors
from gguf import (
    MODEL_ARCH,
    GGMLQuantizationType,
    GGUFWriter,
    LlamaFileType,
    TokenType,
    get_tensor_name_map,
    quantize,
)

# For each kind of model: llama.cpp's architecture, and its name for the way that text is split into words.
KINDS = {"smollm3": (MODEL_ARCH.SMOLLM3, "smaug-bpe"), "granite": (MODEL_ARCH.GRANITE, "refact")}
# From a key of config.json to the same setting's key in a GGUF file. Only Granite has the multipliers.
COUNTS = {
    "num_hidden_layers": "block_count",
    "max_position_embeddings": "context_length",
    "hidden_size": "embedding_length",
    "intermediate_size": "feed_forward_length",
    "num_attention_heads": "attention.head_count",
    "num_key_value_heads": "attention.head_count_kv",
    "vocab_size": "vocab_size",
}
FACTORS = {
    "rms_norm_eps": "attention.layer_norm_rms_epsilon",
    "rope_theta": "rope.freq_base",
    "attention_multiplier": "attention.scale",
    "embedding_multiplier": "embedding_scale",
    "residual_multiplier": "residual_scale",
    "logits_scaling": "logit_scale",
}


def write_settings(writer: GGUFWriter, config: dict[str, Any]) -> None:
    for names, add in [(COUNTS, writer.add_uint32), (FACTORS, writer.add_float32)]:
        for key in sorted(names.keys() & config.keys()):
            add(f"{config['model_type']}.{names[key]}", config[key])
    writer.add_file_type(LlamaFileType.MOSTLY_Q4_0)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    # The chat templates of both models begin without one.
    writer.add_add_bos_token(False)


def write_tokens(writer: GGUFWriter, tokenizer: dict[str, Any], count: int) -> None:
    tokens, types = [f"[unused {number}]" for number in range(count)], [TokenType.NORMAL] * count
    for token, number in tokenizer["model"]["vocab"].items():
        tokens[number] = token
    for token in tokenizer["added_tokens"]:
        tokens[token["id"]] = token["content"]
        types[token["id"]] = TokenType.CONTROL if token["special"] else TokenType.USER_DEFINED
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_token_list(tokens)
    writer.add_token_types(types)
    writer.add_token_merges(merges if isinstance(merges[0], str) else list(map(" ".join, merges)))


def weights_in(folder: Path, head_size: int) -> Iterator[tuple[str, Any]]:
    for path in sorted(folder.glob("*.safetensors")):
        with safetensors.safe_open(path, framework="numpy") as file:
            for name in list(file.keys()):
                weights = file.get_tensor(name)
                if weights.dtype != ml_dtypes.bfloat16:
                    sys.exit(f"{path}: {name} is {weights.dtype}, so these are not the publisher's own weights")
                if ".q_proj." in name or ".k_proj." in name:
                    # The publisher rotates a head's row i with its row i + half, and llama.cpp rotates neighbours.
                    rows = numpy.arange(len(weights))
                    within = rows % head_size
                    weights = weights[rows - within + within // 2 + within % 2 * (head_size // 2)]
                yield name, weights.astype(numpy.float32)


def convert(folder: Path, file: Path) -> None:
    config = json.loads((folder / "config.json").read_text())
    architecture, word_splitter = KINDS[config["model_type"]]
    writer = GGUFWriter(file, config["model_type"], use_temp_file=True)
    write_settings(writer, config)
    write_tokens(writer, json.loads((folder / "tokenizer.json").read_text()), config["vocab_size"])
    writer.add_tokenizer_pre(word_splitter)
    names = get_tensor_name_map(architecture, config["num_hidden_layers"])
    for name, weights in weights_in(folder, config["hidden_size"] // config["num_attention_heads"]):
        # The embeddings also score the next token, so they keep more precision than the layers.
        precision = GGMLQuantizationType.Q8_0 if "embed_tokens" in name else GGMLQuantizationType.Q4_0
        precision = GGMLQuantizationType.F32 if weights.ndim == 1 else precision
        writer.add_tensor(names.get_name(name, [".weight"]), quantize(weights, precision), raw_dtype=precision)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
