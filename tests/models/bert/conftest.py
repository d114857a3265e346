import json
from functools import cache

import pytest

import fastembed as fe

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SPECIAL = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "[MASK]"]  # padding is 1, as MPNet requires
LETTERS = "abcdefghijklmnopqrstuvwxyzABC"
SMALL = {"num_hidden_layers": 2, "num_attention_heads": 2, "hidden_size": 40}


@pytest.fixture(scope="session")
def torch():
    return pytest.importorskip("torch", reason="needs the bert extra")


@pytest.fixture(scope="session")
def transformers(torch):
    return pytest.importorskip("transformers", reason="needs the bert extra")


@pytest.fixture(scope="session")
def peer(transformers):
    """The SentenceTransformer class."""
    return pytest.importorskip("sentence_transformers").SentenceTransformer


@pytest.fixture(scope="session")
def real(transformers):
    """Gives the name of a model on the hub, or skips if that cannot be reached."""
    from huggingface_hub import hf_hub_download

    @cache
    def real(name=MINILM):
        try:
            hf_hub_download(name, "config.json")
        except OSError as error:
            pytest.skip(f"needs {name} from the Hugging Face hub: {error}")
        return name

    return real


@pytest.fixture(scope="session")
def minilm(real):
    return fe.Bert(real())


@pytest.fixture(scope="session")
def texts():
    return [
        "The river burst its banks after a week of rain, and the villages below it were cut off.",
        "Interest rates rose.",
        "",
        "  Naïve café owners in Zürich paid €1,234.50 (unbelievably) for 3 espresso machines! ",
        "Photosynthesis turns light into chemical energy. " * 3 + "Most plants depend on it.",
        "Interest rates fell.",
        "x",
    ]


@pytest.fixture
def tiny(torch, transformers, tmp_path):
    """Writes a small random encoder whose tokens are letters, and returns its folder."""

    def tiny(family="bert", limit=24, **settings):
        folder = tmp_path / family
        tokens = [*SPECIAL, *LETTERS, *(f"##{letter}" for letter in LETTERS)]
        vocabulary = {token: number for number, token in enumerate(tokens)}
        tokenizer = transformers.BertTokenizer(
            vocab=vocabulary, do_lower_case=False, model_max_length=limit
        )
        ids = {"pad_token_id": 1, "bos_token_id": 0, "eos_token_id": 2, "vocab_size": len(tokens)}
        sizes = {"hidden_dim" if family == "distilbert" else "intermediate_size": 72} | SMALL
        config = transformers.AutoConfig.for_model(family, **ids | sizes | settings)
        torch.manual_seed(1)
        model = transformers.AutoModel.from_config(config)
        for weight in model.parameters():  # biases start at zero, which would hide their loss
            weight.data += 0.1 * torch.randn_like(weight)
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return folder

    return tiny


@pytest.fixture(scope="session")
def plain(torch, transformers):
    """Gives a function from one text or pair to every layer's vectors, by transformers alone."""

    def plain(name):
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        model = transformers.AutoModel.from_pretrained(name).requires_grad_(False)

        def layers(*text):
            inputs = tokenizer(*([part] for part in text), return_tensors="pt")
            if getattr(model.config, "type_vocab_size", 0) < 2:
                inputs.pop("token_type_ids", None)
            output = model(**inputs, output_hidden_states=True)
            return [x[0].numpy() for x in (*output.hidden_states[:-1], output.last_hidden_state)]

        layers.model = model
        return layers

    return plain


@pytest.fixture(scope="session")
def edit():
    """Changes or adds settings in a JSON file."""

    def edit(path, **settings):
        path.parent.mkdir(exist_ok=True)
        path.write_text(
            json.dumps((json.loads(path.read_text()) if path.exists() else {}) | settings)
        )

    return edit
