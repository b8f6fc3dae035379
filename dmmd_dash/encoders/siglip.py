"""SigLIP (Zhai et al. 2023), whose two towers put images and their captions near each other."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from dmmd_dash.encoders.base import Embed, Encoder
from dmmd_dash.encoders.transformer import Transformer
from dmmd_dash.encoders.weights import Weights
from dmmd_dash.stats.rows import Array

MEGABYTES = 815
_WEIGHTS = Weights(
    "siglip",
    "google/siglip-base-patch16-224",
    "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
    instead="do without SigLIP: only words and its own encoder need it",
)
_TOKENISER = replace(
    _WEIGHTS, file="tokenizer.json", sha256="c6e405cb7c670d56636a9402c81023a55bc6c3c53d89cf02b92f5c5005bfe920"
)
_WIDTH, _HEADS, _LAYERS, _PATCH, _TOKENS, _END = 768, 12, 12, 16, 64, 1


def image_tower(size: int, *, int8: bool = False) -> Embed:
    """Build the image tower. It ends in attention from one learnt probe to all the patches."""
    weights = (graph := _transformer(int8)).weights
    filters = (weights[f"vision_model.embeddings.patch_embedding.{part}"] for part in ("weight", "bias"))
    x = graph.reshape(graph.add("Conv", graph.input, *filters, strides=[_PATCH] * 2), 0, _WIDTH, -1)
    x = _layers(graph, graph.add("Transpose", x, perm=[0, 2, 1]), "vision_model")
    x, head = graph.norm(x, "vision_model.post_layernorm"), "vision_model.head"

    matrices, biases = (np.split(weights[f"{head}.attention.in_proj_{part}"], 3) for part in ("weight", "bias"))
    sources: list[str | Array] = [weights[f"{head}.probe"], x, x]
    projected = (
        graph.add("Add", graph.add("MatMul", source, matrix.T), bias)
        for source, matrix, bias in zip(sources, matrices, biases, strict=True)
    )
    x = graph.linear(graph.attend(*projected), f"{head}.attention.out_proj")
    x = graph.add("Add", x, _perceptron(graph, graph.norm(x, f"{head}.layernorm"), f"{head}.mlp"))
    run = graph.compiled(graph.add("Flatten", x), 3, size, size)
    # One image's activations stay in the processor's cache.
    return lambda pixels: np.vstack([run(own.transpose(2, 0, 1)[None] / np.float32(127.5) - 1) for own in pixels])


def text_tower(*, int8: bool = False) -> Callable[[Sequence[str]], Array]:
    """Return a function from texts to their (n, d) vectors. Only a text's first 63 tokens count."""
    from tokenizers import Padding, Tokenizer, Truncation

    tokeniser = Tokenizer.from_file(str(_TOKENISER.checked())).compile()
    # It was trained on full rows with no mask, so the padding is part of the input.
    encode = partial(tokeniser.encode, padding=Padding(pad_id=_END, length=_TOKENS), truncation=Truncation(_TOKENS))
    weights = (graph := _transformer(int8)).weights
    last = graph.add("Gather", _layers(graph, graph.input, "text_model"), np.array(-1, np.int64), axis=1)
    output = graph.linear(graph.norm(last, "text_model.final_layer_norm"), "text_model.head")
    run, table = graph.compiled(output, _TOKENS, _WIDTH), weights["text_model.embeddings.token_embedding.weight"]
    return lambda texts: run(table[np.array([encode(text).ids for text in texts])])


def _transformer(int8: bool) -> Transformer:
    """Rounding in the first layer would cost more accuracy than in all the others together."""
    return Transformer(_WEIGHTS.load(), _WIDTH, _HEADS, lambda name: int8 and ".layers.0." not in name)


def _layers(graph: Transformer, x: str, tower: str) -> str:
    x = graph.add("Add", x, graph.weights[f"{tower}.embeddings.position_embedding.weight"])
    for name in (f"{tower}.encoder.layers.{layer}" for layer in range(_LAYERS)):
        y = graph.norm(x, f"{name}.layer_norm1")
        y = graph.attend(*(graph.linear(y, f"{name}.self_attn.{role}_proj") for role in "qkv"))
        x = graph.add("Add", x, graph.linear(y, f"{name}.self_attn.out_proj"))
        x = graph.add("Add", x, _perceptron(graph, graph.norm(x, f"{name}.layer_norm2"), f"{name}.mlp"))
    return x


def _perceptron(graph: Transformer, x: str, name: str) -> str:
    return graph.linear(graph.add("Gelu", graph.linear(x, f"{name}.fc1"), approximate="tanh"), f"{name}.fc2")


_HINT = f"lets words search every image; far slower, and a download of {MEGABYTES} MB"
ENCODER = Encoder("siglip", "SigLIP", _HINT, _WEIGHTS.revision, (224,), image_tower, (_TOKENISER, _WEIGHTS))
