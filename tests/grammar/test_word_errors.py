import pytest

from stapes.errors import StapesError
from stapes.report.word_errors import edits, word_errors


@pytest.mark.parametrize(
    ("said", "heard", "counts"),
    [("abc", "abc", (0, 0, 0)), ("abcd", "xbd", (1, 1, 0)), ("ab", "xabx", (0, 0, 2))],
)
def test_edits_are_the_fewest(said, heard, counts):
    assert edits(said, heard) == counts


def test_a_reference_is_read_as_typed_text_is():
    found = word_errors(
        ["Set 25, please!", "101", "b"], ["set twenty five please", "one oh one", "B"]
    )
    assert (found.words, found.word_error.value) == (8, 0)


def test_a_few_right_sentences_do_not_claim_that_there_are_never_errors():
    found = word_errors(["go up"] * 5, ["go up"] * 5)
    assert found.word_error == pytest.approx((0, 0, 1 - 0.025 ** (1 / 10)))
    assert found.sentence_error == pytest.approx((0, 0, 1 - 0.025 ** (1 / 5)))


def test_no_match_deletes_every_word_and_the_interval_is_that_of_a_binomial():
    found = word_errors(["go up"] * 400, ["go up"] * 320 + [""] * 40 + ["go down"] * 40)
    assert (found.edits, found.word_error.value) == ((40, 80, 0), 0.15)
    assert found.sentence_error == pytest.approx((0.2, 0.2 - 0.039, 0.2 + 0.039), abs=0.005)


def test_transcripts_with_no_words_are_refused():
    with pytest.raises(StapesError, match="no words"):
        word_errors([""], ["go"])
