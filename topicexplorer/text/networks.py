"""Run an encoder's network: token ids in, the mean of the last layer out."""

import json
from pathlib import Path

import numpy as np

from topicexplorer.compute import in_parallel


class OnnxNetwork:
    """Any encoder exported to ONNX.

    A quantised network rounds by the range of its whole batch, so a text's vector would depend on its batch-mates.
    Each text therefore runs alone, one a thread, which also spends nothing on padding.
    """

    def __init__(self, weights: Path) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._output = self._session.get_outputs()[0].name

    def _one(self, tokens: list[int]) -> np.ndarray:
        ids = np.array([tokens], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        (states,) = self._session.run([self._output], {name: known[name] for name in self._inputs})
        return states.reshape(-1, states.shape[-1]).mean(axis=0)

    def pooled(self, texts: list[list[int]]) -> np.ndarray:
        return np.array(in_parallel(lambda text: self._one(texts[text]), len(texts)))


class BertNetwork:
    """A BERT encoder published without an ONNX export, in NumPy. Texts lie end to end, so none is padded."""

    def __init__(self, config: Path, weights: Path) -> None:
        from safetensors.numpy import load_file

        self._config = json.loads(config.read_bytes())
        if (kind := self._config.get("model_type")) != "bert":
            raise ValueError(f"a network of type {kind!r} needs an ONNX export")
        self._weights = {name.removeprefix("bert."): array for name, array in load_file(weights).items()}

    def _dense(self, name: str, states: np.ndarray) -> np.ndarray:
        return states @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _normed(self, name: str, states: np.ndarray) -> np.ndarray:
        scale, shift = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        spread = np.sqrt(states.var(axis=1, keepdims=True) + self._config["layer_norm_eps"])
        return (states - states.mean(axis=1, keepdims=True)) / spread * scale + shift

    def _attended(self, projections: np.ndarray) -> np.ndarray:
        """One text's self-attention, from its tokens x (query, key, value) x width."""
        length, heads = len(projections), self._config["num_attention_heads"]
        query, key, value = projections.reshape(length, 3, heads, -1).transpose(1, 2, 0, 3)
        scores = query @ key.mT * query.shape[-1] ** -0.5
        weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
        return (weights @ value / weights.sum(axis=-1, keepdims=True)).transpose(1, 0, 2).reshape(length, -1)

    def _layer(self, name: str, states: np.ndarray, cuts: np.ndarray) -> np.ndarray:
        parts = [self._dense(f"{name}.attention.self.{part}", states) for part in ("query", "key", "value")]
        mixed = np.concatenate([self._attended(text) for text in np.split(np.stack(parts, axis=1), cuts)])
        states = self._normed(f"{name}.attention.output", states + self._dense(f"{name}.attention.output.dense", mixed))
        inner = self._dense(f"{name}.intermediate.dense", states)
        inner *= 0.5 + 0.5 * np.tanh(inner * (0.7978846 + 0.0356774 * inner * inner))  # GELU
        return self._normed(f"{name}.output", states + self._dense(f"{name}.output.dense", inner))

    def pooled(self, texts: list[list[int]]) -> np.ndarray:
        cuts = np.cumsum([len(text) for text in texts])[:-1]
        words, places, kinds = (
            self._weights[f"embeddings.{name}_embeddings.weight"] for name in ("word", "position", "token_type")
        )
        states = np.concatenate([words[text] + places[: len(text)] + kinds[0] for text in texts], dtype=np.float32)
        states = self._normed("embeddings", states)
        for layer in range(self._config["num_hidden_layers"]):
            states = self._layer(f"encoder.layer.{layer}", states, cuts)
        return np.array([text.mean(axis=0) for text in np.split(states, cuts)])
