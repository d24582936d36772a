"""Rewrites the embedded model's files as a GGUF that llama.cpp loads: llama_model.py FOLDER OUT.gguf"""

import json
import sys
from pathlib import Path
from typing import Any

import gguf
import numpy
from numpy.typing import NDArray

folder, out = Path(sys.argv[1]), sys.argv[2]
shape = json.loads((folder / "config.json").read_text())
tokenizer = json.loads((folder / "tokenizer.json").read_text())
tensors = {tensor.name: tensor for tensor in gguf.GGUFReader(folder / "fused-q8_0.gguf").tensors}
width, heads, kv_heads = shape["hidden_size"], shape["num_attention_heads"], shape["num_key_value_heads"]

writer = gguf.GGUFWriter(out, "llama")
writer.add_context_length(shape["max_position_embeddings"])
writer.add_embedding_length(width)
writer.add_block_count(shape["num_hidden_layers"])
writer.add_feed_forward_length(shape["intermediate_size"])
writer.add_head_count(heads)
writer.add_head_count_kv(kv_heads)
writer.add_layer_norm_rms_eps(shape["rms_norm_eps"])
writer.add_rope_freq_base(shape["rope_theta"])

vocabulary = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
special = {token["content"] for token in tokenizer["added_tokens"]}
writer.add_tokenizer_model("gpt2")
writer.add_tokenizer_pre("smollm")
writer.add_token_list(vocabulary)
writer.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in vocabulary])
writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
writer.add_bos_token_id(shape["bos_token_id"])
writer.add_eos_token_id(shape["eos_token_id"])
writer.add_add_bos_token(False)
writer.add_chat_template("chatml")


def add(name: str, rows: NDArray[Any]) -> None:
    kind = gguf.GGMLQuantizationType.Q8_0 if rows.dtype == numpy.uint8 else None
    writer.add_tensor(f"{name}.weight", numpy.ascontiguousarray(rows), raw_dtype=kind)


def interleaved(rows: NDArray[Any], count: int) -> NDArray[Any]:
    """llama.cpp rotates neighbouring rows, where the published weights pair the halves of a head."""
    return rows.reshape(count, 2, -1, rows.shape[1]).swapaxes(1, 2).reshape(rows.shape)


add("token_embd", tensors["embedding"].data)
add("output_norm", tensors["norm"].data)
for layer in range(shape["num_hidden_layers"]):
    ours = {name.split(".")[1]: t.data for name, t in tensors.items() if name.startswith(f"{layer}.")}
    q, k, v = numpy.split(ours["qkv"], [width, width + width // heads * kv_heads])
    gate, up = numpy.split(ours["gate_up"], 2)
    parts = {
        "attn_norm": ours["attention_norm"],
        "attn_q": interleaved(q, heads),
        "attn_k": interleaved(k, kv_heads),
        "attn_v": v,
        "attn_output": ours["attention_out"],
        "ffn_norm": ours["mlp_norm"],
        "ffn_gate": gate,
        "ffn_up": up,
        "ffn_down": ours["down"],
    }
    for name, rows in parts.items():
        add(f"blk.{layer}.{name}", rows)

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
