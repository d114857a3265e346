"""What a model's files declare is honoured or refused, and nothing in them is run."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from numpy.testing import assert_allclose

import fastembed as fe

TEXTS = ["ABC abc", "", "the quick Brown fox"]


@pytest.fixture
def declared(tiny, torch, edit):
    """A folder as sentence-transformers 2 wrote them, with every module that is supported."""
    from safetensors.torch import save_file

    folder = tiny()
    paths = {"Transformer": "", "Pooling": "1_Pooling", "Dense": "2_Dense", "Normalize": "3_Unit"}
    modules = [
        {"idx": i, "name": str(i), "path": path, "type": f"sentence_transformers.models.{kind}"}
        for i, (kind, path) in enumerate(paths.items())
    ]
    (folder / "modules.json").write_text(json.dumps(modules))
    edit(folder / "sentence_bert_config.json", max_seq_length=20, do_lower_case=True)
    flags = {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}
    edit(folder / "1_Pooling/config.json", word_embedding_dimension=40, **flags)
    tanh = "torch.nn.modules.activation.Tanh"
    edit(folder / "2_Dense/config.json", in_features=40, out_features=8, activation_function=tanh)
    weights = {"linear.weight": 0.1 * torch.randn(8, 40), "linear.bias": torch.randn(8)}
    save_file(weights, folder / "2_Dense/model.safetensors")
    return folder


@pytest.mark.parametrize("pooling", [None, "mean", "max"])
def test_declared_settings_are_honoured(declared, peer, edit, tmp_path, pooling):
    if pooling:
        edit(declared / "1_Pooling/config.json", pooling_mode=pooling)
        edit(declared / "config_sentence_transformers.json", truncate_dim=5)
    theirs = peer(str(declared), device="cpu")
    theirs.save(str(tmp_path / "today"))
    for folder in (declared, tmp_path / "today"):
        model = fe.Bert(folder)
        assert (model.pooling, model.max_length) == (pooling or "cls", 20)
        assert_allclose(model.encode(TEXTS), peer(str(folder)).encode(TEXTS), atol=1e-5)
    assert fe.Bert(declared).token_vectors("A").tokens[1] == "a"


@pytest.mark.parametrize(
    ("file", "settings", "message"),
    [
        ("1_Pooling/config.json", {"pooling_mode_max_tokens": True}, "pools by cls and max"),
        ("1_Pooling/config.json", {"pooling_mode": "lasttoken"}, "pools by lasttoken"),
        ("2_Dense/config.json", {"activation_function": "os.abort"}, "activation os.abort"),
        ("2_Dense/config.json", {"use_residual": True}, "use_residual"),
        ("3_Unit/config.json", {"module_input_name": "token_embeddings"}, "module_input_name"),
        ("sentence_bert_config.json", {"tokenizer_args": {"a": 1}}, "tokenizer_args"),
        ("sentence_bert_config.json", {"max_seq_length": 2}, "no room"),
        ("config_sentence_transformers.json", {"model_type": "SparseEncoder"}, "SparseEncoder"),
        (
            "config_sentence_transformers.json",
            {"prompts": {"q": "query: "}, "default_prompt_name": "q"},
            "default prompt",
        ),
        ("config.json", {"num_hidden_layers": 3}, r"16 of its weights .* encoder\.layer\.2"),
        ("config.json", {"intermediate_size": 8}, "wrong shape"),
        ("config.json", {"is_decoder": True}, "is a decoder"),
        ("config.json", {"model_type": "gpt2"}, "gpt2 is a decoder"),
        ("config.json", {"model_type": "bart", "is_encoder_decoder": True}, "an encoder-decoder"),
        ("config.json", {"model_type": "novel"}, "remote code is never run"),
        ("config.json", {"auto_map": {"AutoModel": "own.Model"}}, "remote code is never run"),
        ("config.json", {"position_embedding_type": "alibi"}, "position_embedding_type"),
        ("config.json", {"transformers_weights": "adapter_model.bin"}, "transformers_weights"),
    ],
)
def test_other_settings_are_refused(declared, edit, file, settings, message):
    edit(declared / file, **settings)
    with pytest.raises(ValueError, match=message):
        fe.Bert(declared)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("models.Dense", "models.LSTM", "Pooling, LSTM, Normalize"),
        ("sentence_transformers.models.Dense", "own.Dense", "own.Dense"),
        ("2_Dense", "../2_Dense", "outside the model's folder"),
        ("]", "", "modules.json is not JSON"),
    ],
)
def test_other_modules_are_refused(declared, old, new, message):
    path = declared / "modules.json"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(ValueError, match=message):
        fe.Bert(declared)


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("model.safetensors", "pickled weights are never loaded"),
        ("2_Dense/model.safetensors", "pickled weights are never loaded"),
        ("tokenizer.json", "tokenizer's files are missing"),
        ("1_Pooling/config.json", "how to pool"),
        ("config.json", "no config.json"),
    ],
)
def test_a_missing_or_cut_file_is_an_error(declared, file, message):
    path = declared / file
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ValueError, match="cannot use"):
        fe.Bert(declared)
    path.rename(path.with_name("pytorch_model.bin"))
    with pytest.raises(ValueError, match=message):
        fe.Bert(declared)


def test_code_that_a_folder_names_is_not_run(tiny, edit):
    folder = tiny()
    expected = fe.Bert(folder).encode(TEXTS)
    (folder / "own.py").write_text("raise SystemExit('it ran')")
    classes = {"AutoConfig": "own.BertConfig", "AutoModel": "own.BertModel"}
    edit(folder / "config.json", auto_map=classes, attn_implementation="flash_attention_2")
    edit(folder / "tokenizer_config.json", auto_map={"AutoTokenizer": ["own.Own", "own.Own"]})
    assert_allclose(fe.Bert(folder).encode(TEXTS), expected)


@pytest.mark.parametrize("precision", ["float32", "bfloat16", "int8"])
@pytest.mark.parametrize("layer", ["attention.self.key", "intermediate.dense"])
def test_nan_is_never_returned(tiny, precision, layer):
    from safetensors.numpy import load_file, save_file

    path = tiny() / "model.safetensors"
    weights = {name: array.copy() for name, array in load_file(path).items()}
    weights[f"encoder.layer.1.{layer}.weight"][3, 3] = float("nan")
    save_file(weights, path)
    with pytest.raises(ValueError, match="NaN"):
        fe.Bert(path.parent, precision=precision).encode(TEXTS)


def test_an_unknown_model_or_no_network_is_explained(transformers, monkeypatch, tmp_path):
    class EmptyHub(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(404)
            self.send_header("X-Error-Code", "RepoNotFound")
            self.end_headers()

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), EmptyHub) as hub:
        address = f"http://127.0.0.1:{hub.server_port}"
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", address)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        with pytest.raises(OSError, match=r"'owner/model' is not a folder.*404.*spelling"):
            fe.Bert("owner/model")
        hub.shutdown()
    with pytest.raises(OSError, match="has not been downloaded, and cannot be now"):
        fe.Bert("owner/model")
    with pytest.raises(OSError, match="not a model's name"):
        fe.Bert("two words")
    with pytest.raises(FileNotFoundError, match="No such folder"):
        fe.Bert(tmp_path / "missing")
    with pytest.raises(NotADirectoryError):
        fe.Bert(__file__)


def test_a_downloaded_model_opens_offline(minilm, real, monkeypatch):
    name = real()
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert_allclose(fe.Bert(name).encode(TEXTS), minilm.encode(TEXTS))


def test_a_missing_extra_gives_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delitem(sys.modules, "fastembed.models.bert.encoder", raising=False)
    with pytest.raises(ImportError, match=r'pip install ".\[bert\]"'):
        fe.Bert("owner/model")
