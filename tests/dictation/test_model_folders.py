"""Acoustic models in folders and on the hub, and voice profiles, with a tiny untrained network."""

import json
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from coded_speech import ONE_WORKER, coded, recording

from stapes.errors import StapesError

pytestmark = [ONE_WORKER, pytest.mark.usefixtures("extra")]

TOKENS = ["A", "B", "Ü", "|", "[UNK]", "[PAD]"]


@pytest.fixture
def folder(tmp_path):
    import torch
    import transformers

    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.Wav2Vec2Config(
        vocab_size=len(TOKENS), conv_dim=[8] * 7, intermediate_size=16, **sizes
    )
    transformers.logging.disable_progress_bar()
    transformers.Wav2Vec2ForCTC(config).save_pretrained(tmp_path / "tiny")
    (tmp_path / "tiny/vocab.json").write_text(json.dumps({t: at for at, t in enumerate(TOKENS)}))
    return tmp_path / "tiny"


def load(folder):
    from stapes.dictation.acoustic import AcousticModel

    return AcousticModel(folder)


def change(path, **settings):
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))


def test_a_model_of_another_language_has_its_own_letters_and_no_english(dictate, folder):
    model = load(folder)
    scores = model.scores(coded("_"))
    assert model.alphabet.letters == "abü" and scores.shape == (49, 5)
    assert np.allclose(np.exp(scores).sum(1), 1, atol=1e-4)
    ran = dictate(recording("a.wav", "ab_"), "--model", folder)
    assert ran.status == 0 and "is not English" in ran.err
    Path("own.txt").write_text("Ab üb. Üb ab ba.", encoding="utf-8")
    assert dictate("--model", folder, "--text", "own.txt", "--write-arpa", "own.arpa").status == 0
    assert "ngram 1=6\n" in Path("own.arpa").read_text(encoding="utf-8")


def test_code_that_a_models_settings_name_is_not_run(folder):
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    classes = {"AutoConfig": "own.Config", "AutoModelForCTC": "own.Model"}
    change(folder / "config.json", auto_map=classes, attn_implementation="someone/kernel")
    assert load(folder).network.config._attn_implementation == "sdpa"
    assert not (folder / "ran").exists()


def test_a_pickle_may_hold_weights_and_nothing_else(folder):
    import torch

    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(folder / "ran"),)

    model = load(folder)
    (folder / "model.safetensors").unlink()
    torch.save(model.network.state_dict(), folder / "pytorch_model.bin")
    assert load(folder).identity == model.identity
    torch.save({"weights": MakesFolder()}, folder / "pytorch_model.bin")
    with pytest.raises(StapesError, match="could run code"):
        load(folder)
    assert not (folder / "ran").exists()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda own: (own / "vocab.json").unlink(), "has no vocab.json"),
        (lambda own: (own / "config.json").write_text("{"), "config.json is damaged"),
        (lambda own: os.truncate(own / "model.safetensors", 9000), "weights in .* are damaged"),
        (lambda own: change(own / "config.json", model_type="whisper"), "of the type whisper"),
        (lambda own: change(own / "config.json", num_hidden_layers=3), "lacks the weights"),
        (lambda own: change(own / "config.json", hidden_size=32), "do not fit its weights"),
        (lambda own: change(own / "vocab.json", ING=4), "single letters"),
    ],
)
def test_a_folder_that_cannot_be_used_is_refused_with_its_cause(folder, damage, message):
    damage(folder)
    with pytest.raises(StapesError, match=message):
        load(folder)


def test_the_first_use_says_what_it_will_download_and_later_ones_need_no_network(
    folder, tmp_path, monkeypatch
):
    from stapes.dictation.hub import hub, model_folder

    cache, log = tmp_path / "hub/models--someone--tiny", []
    snapshot = cache / "snapshots/abc"
    (folder / "own.py").touch()

    def download(name, file):
        log.append(file)
        snapshot.mkdir(parents=True, exist_ok=True)
        (cache / "refs").mkdir(exist_ok=True)
        (cache / "refs/main").write_text(snapshot.name)
        return shutil.copy(folder / file, snapshot)

    def offline(*_, **__):
        raise ConnectionError("no route")

    listed = SimpleNamespace(siblings=[SimpleNamespace(rfilename=n) for n in os.listdir(folder)])
    monkeypatch.setattr(hub.constants, "HF_HUB_CACHE", str(cache.parent))
    monkeypatch.setattr(hub, "model_info", lambda *_, **__: listed)
    monkeypatch.setattr(hub, "get_hf_file_metadata", lambda _: SimpleNamespace(size=378e6))
    monkeypatch.setattr(hub, "hf_hub_download", download)
    assert model_folder("someone/tiny", log.append) == snapshot
    assert "someone/tiny (378 MB)" in log[0]
    assert sorted(log[1:]) == ["config.json", "model.safetensors", "vocab.json"]

    for name in ("model_info", "get_hf_file_metadata", "hf_hub_download"):
        monkeypatch.setattr(hub, name, offline)
    assert model_folder("someone/tiny", pytest.fail) == snapshot
    with pytest.raises(StapesError, match=r"cannot download someone/other \(no route\)"):
        model_folder("someone/other")


def test_a_profile_changes_only_its_own_model_and_only_while_attached(folder, tmp_path):
    from stapes.dictation.adapters import Adapters, read_profile

    model, sound, path = load(folder), coded("ab_"), tmp_path / "me.voice"
    plain, adapters = model.scores(sound), Adapters(model)
    with adapters.attached():
        assert np.array_equal(model.scores(sound), plain)
        adapters.bias.data[:, 0] = 1
        adapted = model.scores(sound)
    assert np.array_equal(model.scores(sound), plain) and not np.allclose(adapted, plain)
    path.write_bytes(adapters.profile())
    with Adapters.from_profile(model, read_profile(path)).attached():
        assert np.array_equal(model.scores(sound), adapted)

    model.network.lm_head.weight.data += 1
    with pytest.raises(StapesError, match="another acoustic model"):
        Adapters.from_profile(model, read_profile(path))
    path.write_bytes(path.read_bytes()[:-1] + b"?")
    with pytest.raises(StapesError, match="is damaged"):
        read_profile(path)


def test_a_profile_that_does_not_help_is_not_kept(dictate, folder, monkeypatch):
    monkeypatch.setattr("stapes.dictation.learning._LEARNING_RATE", 0)
    texts = [f"a{'b' * count} ba" for count in range(10)]
    lines = [f"{Path(recording(f'me/{own}.wav', own)).name}\t{own}\n" for own in texts]
    Path("me/transcripts.tsv").write_text("path\ttext\n" + "".join(lines))
    ran = dictate("me", "--learn", "me.voice", "--model", folder)
    assert "was not written" in ran.out and not Path("me.voice").exists()
