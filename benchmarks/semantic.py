"""The semantic model beside BERTopic's recipe, from texts to labels and topic words, each in a fresh process.

The peer runs the same quantised MiniLM on ONNX Runtime, batched by length as sentence-transformers does. That is
quicker than BERTopic's own PyTorch.
"""

from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_mutual_info_score

from benchmarks.fresh import in_fresh_process
from benchmarks.harness import arguments, load, show

COUNT = """
from sklearn.feature_extraction.text import CountVectorizer
texts = given.tolist()
counts = CountVectorizer(stop_words="english").fit_transform(texts)
"""
OURS = """
from topicexplorer.models.semantic import Semantic
from topicexplorer.text.encoder import load_encoder
result = Semantic({k}, random_state=0).fit_transform(counts, embeddings=load_encoder().embed(texts)).argmax(axis=1)
"""
PEER = """
from topicexplorer.text.encoder import ENGLISH  # Also turns the libraries' telemetry off.
import onnxruntime, umap
from huggingface_hub import try_to_load_from_cache
from sklearn.cluster import HDBSCAN
from tokenizers import Tokenizer
session = onnxruntime.InferenceSession(try_to_load_from_cache(ENGLISH, "onnx/model_quantized.onnx"))
tokenizer = Tokenizer.from_file(try_to_load_from_cache(ENGLISH, "tokenizer.json")).compile()
tokens = [each.ids for each in tokenizer.encode_batch(texts, padding=None)]
vectors = np.empty((len(texts), 384), np.float32)
for batch in np.array_split(np.argsort([len(each) for each in tokens]), -(-len(texts) // 32)):
    ids = np.array([tokens[row] + [0] * (len(tokens[batch[-1]]) - len(tokens[row])) for row in batch])
    mask = (ids > 0).astype(np.int64)
    states = session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})[0]
    vectors[batch] = np.einsum("bt,btd->bd", mask.astype(np.float32), states)
reduced = umap.UMAP(n_components=5, min_dist=0, metric="cosine").fit_transform(vectors)
result = HDBSCAN(min_cluster_size=10, copy=True).fit_predict(reduced)
words = [counts[result == topic].sum(axis=0) for topic in np.unique(result)]
"""


def compare(corpora: Path, name: str) -> None:
    table = load(corpora, name)
    texts, labels = np.array(table["text"].tolist()), table["label"].astype(str)
    in_fresh_process(COUNT + OURS.format(k=2), texts[:100])  # Downloads the encoder and compiles the kernels.
    rows = []
    for who, script in (("ours", OURS.format(k=labels.nunique())), ("MiniLM, umap-learn, HDBSCAN", PEER)):
        seconds, found = in_fresh_process(COUNT + script, texts)
        agreement = adjusted_mutual_info_score(labels, found)
        rows.append({"model": who, "seconds": seconds, "topics": len(set(found) - {-1}), "AMI": agreement})
    show(f"Semantic topics on {name}", rows)


if __name__ == "__main__":
    chosen = arguments(__doc__, ["banking77"])
    for case in chosen.cases:
        compare(chosen.corpora, case)
