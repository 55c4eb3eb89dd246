"""A story gives the same sentences and sounds however it was saved or pasted."""

import textwrap

import pytest

from stapes.errors import StapesError
from stapes.vocabulary.story import read_story, shipped_stories, story_of
from stapes.vocabulary.story_text import written_words

TEXT = (
    'Mr. Patel didn\'t see the little rabbit near London. "Stop!" said Nora. She had 21 wonderful '
    "oranges -- and a well-known goat."
)


def sentences(text):
    marked = "".join(word.text + "|" * word.ends_sentence for word in written_words(text))
    return [own.strip() for own in marked.split("|")[:-1]]


def sounds(story):
    return [(word.ways, word.ends_sentence, word.small) for word in story.words]


@pytest.mark.parametrize(
    "expected",
    [
        ["Dr. Lee met J. K. Smith on St. Mary's Road.", "So did I.", "Tom stayed."],
        ["We live on Main St.", "The door is red."],
        ['"Stop!" said Ann.', '"Why?" Tom asked.', '"Go!"', "He went."],
        ["It cost $3.50 at 9 a.m. today.", "Well\u2026 yes\u2014and no!", "(Really?)", "Yes."],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(expected):
    assert sentences(" ".join(expected)) == expected


def test_titles_lists_and_lines_with_no_stops_are_sentences():
    text = "# The Big Day\nIt was the day of the long race to the sea.\n\n* * *\n\n- Run\n- Swim"
    assert sentences(text) == ["The Big Day", text.splitlines()[1], "Run", "Swim"]
    assert sentences("i see a cat\ni see a dog") == ["i see a cat", "i see a dog"]
    assert [word.small for word in story_of("Big Day\n\nSam ran.").words] == [1, 1, 0, 0]


@pytest.mark.parametrize(
    "content",
    [
        ("\ufeff" + TEXT).encode(),
        TEXT.replace("'", "\u2019").replace('"S', "\u201cS").replace('!"', "!\u201d").encode(),
        TEXT.replace(" -- ", "\u2014").encode(),
        TEXT.replace(" -- ", " \u2013 ").replace(" ", "\xa0").encode(),
        TEXT.replace("wonderful", "wonder-\nful").replace("well-", "well-\n").encode(),
        TEXT.replace("rabbit", "rab\xadbit").replace("goat", "*goat* 🐐").encode(),
        TEXT.replace(". She", ".She").replace(" ", "  \t").encode(),
        *(textwrap.fill(TEXT, width).replace("\n", "\r\n").encode() for width in range(12, 80, 5)),
    ],
)
def test_a_file_as_people_save_it_is_the_same_story(content, tmp_path):
    (tmp_path / "story.txt").write_bytes(content)
    assert sounds(read_story(tmp_path / "story.txt")) == sounds(story_of(TEXT))


@pytest.mark.parametrize(
    ("written", "said"),
    [
        *(("21", "twenty one"), ("1999", "nineteen ninety nine"), ("3rd", "third")),
        *(("$5", "five dollars"), ("2½", "two and a half"), ("1980s", "nineteen eighties")),
        *(("Dr.", "doctor"), ("St.", "saint"), ("III", "three"), ("3-5", "three to five")),
        *(("&", "and"), ("NO!", "no"), ("café", "cafe")),
    ],
)
def test_numbers_and_abbreviations_are_one_word_that_is_said_in_full(written, said):
    (word,) = story_of(written).words
    assert sum((own.ways[0] for own in story_of(said).words), ()) in word.ways


def test_a_name_is_guessed_once_and_can_be_corrected_with_its_possessive():
    text = "Zorblat met Zoë. Zorblat's hat fell."
    assert list(story_of(text).guesses) == ["zorblat"]
    story = story_of(text, said={"zorblat": "zoo blot"})
    assert not story.guesses
    assert " ".join(story.words[3].ways[0]) == "Z UW B L AA T S"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no words"),
        (b"... !\n", "no words"),
        ("One.\nTwo мир.".encode(), "line 2.*not in English letters"),
        (b"One.\n\nOn 12/03/2020.", "line 3.*type it in words"),
        ("café".encode("cp1252"), "Save it again as UTF-8"),
        ("A cat".encode("utf-16-le"), "Save it again as UTF-8"),
        (b"{\\rtf1 A cat}", "rich text"),
        (b"PK\3\4", "word processor"),
        (b"a" * 500, "line 1.*longer than"),
        (b"a " * 20_000, "no ROM holds"),
        (b"word " * 50_000, "too large"),
    ],
    ids=lambda value: repr(value[:12]),
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(content, cause, tmp_path):
    (tmp_path / "story.txt").write_bytes(content)
    with pytest.raises(StapesError, match=rf"story\.txt.*{cause}"):
        read_story(tmp_path / "story.txt")


def test_the_two_shipped_stories_need_no_guesses():
    stories = [read_story(path) for path in shipped_stories().values()]
    assert len(stories) == 2 and all(len(own.words) > 100 and not own.guesses for own in stories)
