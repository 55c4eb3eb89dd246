"""Counting text, smoothing, mixing, and the files that hold a language model."""

import gzip
from itertools import product

import numpy as np
import pytest
from coded_speech import ONE_WORKER, STORY, model_of

from recipes.english import pruned, unread
from stapes.dictation.arpa import arpa_bytes, read_arpa
from stapes.dictation.documents import read_documents
from stapes.dictation.english import decoded, encoded, general_english
from stapes.dictation.mixing import with_text
from stapes.dictation.text import tokenised
from stapes.dictation.trigram import END, NO_WORD, START, packed
from stapes.errors import StapesError

pytestmark = ONE_WORKER

UNSEEN = ["the dog sat on the mat", "a boat met the zebra", "sea the on"]
SMALL_ARPA = """\\data\\
ngram 1=5
ngram 2=2
ngram 3=1

\\1-grams:
-2\t<unk>
-99\t<s>\t-0.5
-0.7\t</s>
-0.4\thello\t-0.3
-0.6\tworld\t-0.2

\\2-grams:
-0.1\t<s> hello\t-0.25
-0.2\thello world

\\3-grams:
-0.05\t<s> hello world

\\end\\
"""


def perplexity(model, sentences):
    return model.perplexity([own.split() for own in sentences])


def random_text(seed, sentences=300, letters="abcdefghijklmnop"):
    random, words = np.random.default_rng(seed), [f"w{own}" for own in letters]
    odds = 1 / np.arange(1, len(words) + 1) ** 1.5
    drawn = (
        random.choice(words, random.integers(1, 9), p=odds / odds.sum()) for _ in range(sentences)
    )
    return "\n\n".join(map(" ".join, drawn))


def from_arpa(tmp_path, content, warn=print):
    (tmp_path / "words.arpa").write_bytes(content.encode() if isinstance(content, str) else content)
    return read_arpa(tmp_path / "words.arpa", warn)


@pytest.mark.parametrize(
    "make",
    [
        lambda: model_of("Hello."),
        lambda: model_of(STORY),
        lambda: model_of(random_text(0)),
        lambda: model_of(random_text(1)).commonest(5),
        lambda: pruned(tokenised([random_text(2)]), 1),
        lambda: with_text(model_of(random_text(3)), tokenised([STORY + " wa wb"])).model,
    ],
)
def test_after_any_history_every_word_is_possible_and_the_probabilities_add_up_to_one(make):
    model = make()
    ids = [at for at in range(len(model.words)) if at != START]
    for history in [(NO_WORD, START), *product([START, *ids], ids)]:
        scores = model.scores(packed([*(np.full(len(ids), own) for own in history), np.array(ids)]))
        assert scores.min() > -25
        assert np.exp(scores).sum() == pytest.approx(1, abs=2e-3)


def test_a_word_that_only_ever_follows_one_other_is_unlikely_elsewhere():
    model = model_of("In San Francisco. " * 20 + "My hat. A hat. The hat. No hat.")
    assert perplexity(model, ["in hat"]) < perplexity(model, ["in francisco"])


def test_an_arpa_file_backs_off_as_its_format_says(tmp_path):
    model = from_arpa(tmp_path, SMALL_ARPA)
    assert perplexity(model, ["hello world"]) == pytest.approx(10 ** ((0.1 + 0.05 + 0.9) / 3))
    assert perplexity(model, ["hello zebra"]) == pytest.approx(10 ** ((0.1 + 2.55 + 0.7) / 3))


@pytest.mark.parametrize("compressed", [False, True])
def test_a_model_comes_back_from_its_arpa_file(tmp_path, compressed):
    model = model_of(STORY)
    again = from_arpa(tmp_path, arpa_bytes(model, compressed))
    assert again.words == model.words
    assert perplexity(again, UNSEEN) == pytest.approx(perplexity(model, UNSEEN), rel=1e-5)


def test_the_perplexity_is_the_one_that_kenlm_gave_for_this_models_arpa_file():
    assert perplexity(model_of(STORY), UNSEEN) == pytest.approx(10.21349, rel=1e-5)


def test_kenlm_gives_the_same_perplexity_for_a_mixed_model(tmp_path):
    kenlm = pytest.importorskip("kenlm", reason="needs KenLM: uv run --with kenlm")
    model = with_text(model_of(random_text(0)), tokenised([STORY])).model
    (tmp_path / "words.arpa").write_bytes(arpa_bytes(model))
    theirs = kenlm.Model(str(tmp_path / "words.arpa"))
    for own in UNSEEN + random_text(1, 50).split("\n\n"):
        assert perplexity(model, [own]) == pytest.approx(theirs.perplexity(own), rel=1e-4)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + SMALL_ARPA.replace("\n", "\r\n"),
        "Made by another toolkit\n\n" + SMALL_ARPA.replace("\t", "  ").replace("=", " = "),
        SMALL_ARPA.replace("hello", "HELLO").replace("world", "WORLD").replace("unk", "UNK"),
    ],
)
def test_an_arpa_file_from_another_system_gives_the_same_model(tmp_path, saved):
    assert arpa_bytes(from_arpa(tmp_path, saved)) == arpa_bytes(from_arpa(tmp_path, SMALL_ARPA))


def test_a_longer_model_is_cut_to_trigrams_with_a_warning(tmp_path):
    longer = SMALL_ARPA.replace("3=1", "3=1\nngram 4=1")
    longer = longer.replace("\\end", "\\4-grams:\n-0.1 <s> hello world </s>\n\\end")
    warnings = []
    assert len(from_arpa(tmp_path, longer, warnings.append).orders[2].keys) == 1
    assert "only up to trigrams" in warnings[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (STORY, "not an ARPA file"),
        (SMALL_ARPA[:-8], "at its end: expected .end"),
        (SMALL_ARPA.replace("2=2", "2=3"), "counts 3 2-grams, and there are only 2"),
        (SMALL_ARPA.replace("-0.4", "-0,4"), "line 10: expected a log probability"),
        (SMALL_ARPA.replace("-0.4", "nan"), "line 10: expected a log probability"),
        (SMALL_ARPA.replace("\thello world", "\thello moon"), '"moon" is not among the 1-grams'),
        (SMALL_ARPA.replace("\thello world", "\t<s> hello"), "the same 2-gram twice"),
        (SMALL_ARPA.replace("2=2", "2=99000000"), "too large"),
        (SMALL_ARPA.replace("world", "wörld").encode("latin-1"), "line 11: not UTF-8"),
        (gzip.compress(SMALL_ARPA.encode())[:-30], "cut short"),
    ],
    ids=range(10),
)
def test_a_faulty_arpa_file_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(StapesError, match=message):
        from_arpa(tmp_path, content)


def test_the_compact_file_keeps_every_ngram_and_nearly_its_score():
    model = pruned(tokenised([random_text(4, 2000)]), 1)
    again = decoded(encoded(model), ["wa", "zebra"])
    assert again.words == [*model.words, "zebra"]
    for own, other in zip(model.orders[1:], again.orders[1:], strict=True):
        assert len(own.keys) and np.array_equal(own.keys, other.keys)
        assert np.abs(own.scores - other.scores).max() < 0.2


def test_the_general_model_prefers_english_to_the_same_words_backwards():
    sentence = "there was a knock at the door and she went to open it"
    backwards = " ".join(reversed(sentence.split()))
    model = general_english()
    assert perplexity(model, [sentence]) < 40 and perplexity(model, [backwards]) > 400
    assert model.words[END + 1] == "the" and model.words[model.ids["london"]] == "London"


def test_a_book_that_the_corpus_was_read_from_is_left_out_of_the_general_text(tmp_path):
    (tmp_path / "reading/dev").mkdir(parents=True)
    (tmp_path / "reading/dev/transcripts.tsv").write_text(f"a.opus\t{STORY.lower()}")
    books = {"read": f"Chapter one. {STORY}", "alice": "Down the hole.", "other": "Another book."}
    for name, text in books.items():
        (tmp_path / f"{name}.txt").write_text(text)
    assert list(unread(sorted(tmp_path.glob("*.txt")), tmp_path)) == ["Another book."]


@pytest.mark.parametrize(
    ("text", "counted"),
    [
        ("The cat. The dog met Tom!", "the cat | the dog met Tom |"),
        ("It\u2019s Dr. Who\u2019s 2nd\ncat", "it's doctor Who's second cat |"),
        ("# Title\n\nSee https://example.org/a now", "title | see | now |"),
        ("USB costs $5, e.g. in Zu\u0308rich.", "USB costs five dollars e g in Zürich |"),
        ("UNPLUG THE BOARD. THEN WAIT.", "unplug the board | then wait |"),
    ],
)
def test_written_text_is_counted_as_it_would_be_said(text, counted):
    found = tokenised([text])
    assert " ".join("|" if own == END else found.words[own] for own in found.tokens) == counted


def test_text_that_predicts_its_own_held_out_part_gets_more_weight():
    general = model_of(random_text(0))
    alike = with_text(general, tokenised([random_text(1, 60)]))
    unlike = with_text(general, tokenised([random_text(1, 60, "ponmlkjihgfedcba")]))
    assert alike.weight < 0.3 and unlike.weight > 0.7
    more = random_text(2, 60, "ponmlkjihgfedcba").split("\n\n")
    assert perplexity(unlike.model, more) < perplexity(general, more) / 3


def test_a_list_of_terms_joins_the_lexicon_as_it_is_written():
    mixture = with_text(model_of(STORY), tokenised(["MicroPython\nRP2040\ncat\n"]))
    assert mixture.new_words == 2 and set(mixture.model.words[-2:]) == {"MicroPython", "RP2040"}


def test_a_folder_gives_each_plain_document_once_and_names_what_it_leaves_out(tmp_path):
    for name in ("a.txt", "deep/b.md", ".git/c.txt", "d.docx", "e.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    warnings = []
    found = read_documents([tmp_path, tmp_path / "a.txt"], warnings.append)
    assert list(found) == ["a.txt", "deep/b.md"] and "d.docx" in warnings[0]
