"""A small synthetic task, and tiny stand-ins for pretrained models, so that nothing is downloaded."""

import pytest

from giuria_baselines.registry import BASELINES, Options, has_extra
from giuria_data_schema.package import load_task
from tests.baselines.synthetic import CUES, FILLERS, write_task


@pytest.fixture(scope="session")
def task_folder(tmp_path_factory):
    return write_task(tmp_path_factory.mktemp("task"))


@pytest.fixture(scope="session")
def task(task_folder):
    return load_task(task_folder)


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """A BERT with random weights and the synthetic words."""
    torch = pytest.importorskip("torch", reason="needs the neural extra")
    transformers = pytest.importorskip("transformers", reason="needs the neural extra")
    folder = tmp_path_factory.mktemp("bert")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *FILLERS, *" ".join(CUES).lower().split()]
    (folder / "vocab.txt").write_text("\n".join(dict.fromkeys(words)))
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    transformers.BertModel(
        transformers.BertConfig(vocab_size=len(words), initializer_range=0.1, **sizes)
    ).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def tiny_pipeline(tmp_path_factory):
    """A spaCy pipeline that tags each class's cue with a part of speech of its own."""
    spacy = pytest.importorskip("spacy", reason="needs the syntax extra")
    pipeline = spacy.blank("xx")
    ruler = pipeline.add_pipe("attribute_ruler")
    for cue, tag in zip(CUES, ("NOUN", "ADJ", "VERB"), strict=True):
        ruler.add([[{"LOWER": cue.split()[0].lower()}]], {"POS": tag})
    folder = tmp_path_factory.mktemp("pipeline")
    pipeline.to_disk(folder)
    return str(folder)


@pytest.fixture(scope="session")
def options_for(request):
    """Options that make a baseline quick. Skips the test where the baseline's extra is missing."""

    def options(name):
        baseline = BASELINES[name]
        if not has_extra(baseline.extra):
            pytest.skip(f"needs the {baseline.extra} extra")
        fixtures = {"model": "tiny_model", "pipeline": "tiny_pipeline"}
        return Options(
            **{
                key: request.getfixturevalue(value)
                for key, value in fixtures.items()
                if key in baseline.options
            }
        )

    return options
