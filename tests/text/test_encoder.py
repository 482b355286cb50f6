import json

import numpy as np
import pyarrow as pa
import pytest

from tests.support import require
from topicexplorer.errors import UserError
from topicexplorer.text import encoder as module
from topicexplorer.text.encoder import ENGLISH, MULTILINGUAL, VARIABLE, EncoderStatus, encoder_status, load_encoder

TEXTS = ["My card is lost.", "I can't find my bank card", "Lovely weather today", "", "word " * 5000]


def loaded(name):
    try:
        return load_encoder("en", name)
    except UserError as error:
        require(False, str(error))


@pytest.fixture
def english():
    return loaded(ENGLISH)


@pytest.fixture
def folder(english):
    return module._files(ENGLISH)[0].parent


@pytest.fixture
def offline(monkeypatch):
    def refuse(*arguments, **options):
        raise ConnectionError

    for name in ("model_info", "hf_hub_download"):
        monkeypatch.setattr(f"huggingface_hub.{name}", refuse)
    monkeypatch.delenv(VARIABLE, raising=False)
    module._load.cache_clear()


def test_texts_of_like_meaning_have_like_vectors(english):
    vectors = english.embed(TEXTS)
    assert vectors.dtype == np.float32
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1)
    assert vectors[0] @ vectors[1] > 0.3 + vectors[0] @ vectors[2]
    assert english.embed([]).shape == (0, 384)


def test_a_vector_depends_on_its_own_text_alone(english):
    alone = np.concatenate([english.embed([text]) for text in TEXTS])
    assert np.array_equal(english.embed(pa.array(TEXTS * 2, pa.large_string())), np.tile(alone, (2, 1)))


def test_once_downloaded_it_needs_no_network(english, offline):
    assert encoder_status() == EncoderStatus(ENGLISH, module.MEGABYTES[ENGLISH], True)
    assert np.array_equal(load_encoder().embed(TEXTS), english.embed(TEXTS))


def test_with_no_network_the_message_says_what_to_do(offline, monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    assert encoder_status("de") == EncoderStatus(MULTILINGUAL, 480, False)
    with pytest.raises(UserError, match=f"24 MB.*internet.*{VARIABLE}"):
        load_encoder()


def test_an_english_folder_serves_english_and_refuses_german(folder, offline, monkeypatch):
    monkeypatch.setenv(VARIABLE, str(folder))
    assert load_encoder("en-GB").name == str(folder)
    with pytest.raises(UserError, match=r"only English.*'de'"):
        load_encoder("de")


def test_an_empty_or_damaged_folder_is_explained(tmp_path):
    with pytest.raises(UserError, match=r"tokenizer\.json"):
        load_encoder("en", tmp_path)
    for name in ("tokenizer.json", "config.json", "model.onnx"):
        (tmp_path / name).write_text(json.dumps("junk"))
    with pytest.raises(UserError, match="could not be read"):
        load_encoder("en", tmp_path)


def test_the_numpy_network_agrees_with_onnx_runtime(english):
    from huggingface_hub import hf_hub_download

    name = "sentence-transformers/all-MiniLM-L6-v2"
    loaded(name)
    plain = module.Encoder(name, *module._files(name)[:2], module.Path(hf_hub_download(name, "model.safetensors")))
    assert np.sum(plain.embed(TEXTS) * english.embed(TEXTS), axis=1).min() > 0.97
