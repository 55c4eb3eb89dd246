import random

import pytest

from stapes.errors import StapesError
from stapes.vocabulary.alike import alike
from stapes.vocabulary.phonemes import PHONEMES, spelt
from stapes.vocabulary.pronounce import pronounce


def sounds(phrase, own=None):
    return {" ".join(way) for way in pronounce(phrase, own).sounds}


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("channel 25", "channel twenty five"),
        ("1,000", "one thousand"),
        ("1984", "nineteen eighty four"),
        ("007", "zero zero seven"),
        ("21st floor", "twenty first floor"),
        ("2.5%", "two point five percent"),
        ("-5°C", "minus five degrees celsius"),
        ("$1.50", "one dollar fifty"),
        ("R&D + tea", "R and D plus tea"),
        ("7:05pm", "seven oh five P M"),
        ("at 7:00", "at seven o'clock"),
        ("Lights_On", "lights on"),
        ("lights-on", "lights on"),
        ("lightsOn", "lights on"),
        ("LIGHTS ON", "lights on"),
        ("I AM HOME", "i am home"),
        ("LED ON", "L E D on"),
        ("TV off", "T V off"),
        ("hdmi2", "H D M I two"),
        ("WiFi", "wifi"),
        ("don\u2019t", "don't"),
        ("cafe\u0301", "cafe"),
        ("\u201cHello,\xa0world!\u201d", "hello world"),
    ],
)
def test_text_is_read_as_a_person_would(typed, read):
    said = pronounce(typed)
    assert (said.text, said.guesses) == (read, {})


def test_where_people_differ_there_is_a_way_for_each():
    assert ("one", "oh", "one") in pronounce("101").spellings
    assert ("one", "hundred", "and", "one") in pronounce("101").spellings
    assert "P L AE N EY" in sounds("plan a")
    assert sounds("led") == {"L EH D", "EH L IY D IY"}


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("on/off", "'/'.*slash"),
        ("1/2", "1/2.*in words"),
        ("1,5", "1,5.*in words"),
        ("lamp \U0001f4a1", "light bulb"),
        ("свет", "record it.*teach"),
        ("?!", "nothing to say"),
        ("a" * 70, "too long"),
        ("a " * 101, "longer than"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(typed, cause):
    with pytest.raises(StapesError, match=cause):
        pronounce(typed)


def test_any_typing_gives_phonemes_or_a_message():
    chance, read = random.Random(0), 0
    for _ in range(300):
        typed = "".join(chance.choices("aAsSLEDxy'-_ .,:0019$%°éß/", k=chance.randint(1, 7)))
        try:
            ways = pronounce(typed).sounds
        except StapesError:
            continue
        read += 1
        assert ways and all(way and set(way) <= set(PHONEMES) for way in ways), typed
    assert read > 100


def test_an_unknown_word_is_guessed_and_the_guess_can_be_shown():
    assert spelt(pronounce("doorlock open").guesses["doorlock"]) == "dawr-lahk (D AO R L AA K)"


@pytest.mark.parametrize("name", ["lumos", "zorblat", "Roomba"])
def test_an_invented_name_is_guessed(name):
    assert list(pronounce(name).guesses) == [name.lower()]


@pytest.mark.parametrize(
    "word",
    [
        *("größer", "GRÖSSER", "lumière", "lumie\u0300re", "zażółć", "Schaltfläche", "ÉTÉ"),
        *("für", "grün", "før", "mały"),  # The dictionary has each of these without its accents.
        *("свет", "灯", "φως", "बत्ती"),
    ],
)
def test_a_word_that_is_plainly_not_english_must_be_recorded_taught_or_given_a_say(word):
    for phrase in (word, f"lamp {word} 2"):
        with pytest.raises(StapesError, match=r"not .*English.*record.*teach.*`say`"):
            pronounce(phrase)


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("café", "cafe"),
        ("CAFÉ", "cafe"),
        ("naïve", "naive"),
        ("jalapeño", "jalapeno"),
        ("jala\xadpeño\u2019s", "jalapeno's"),
        ("déjà-vu", "deja vu"),
        ("Zoë's room", "zoe's room"),
        ("caféLights", "cafe lights"),
        ("Über", "uber"),
        ("\ufb01re", "fire"),
        ("don\u02bct", "don't"),
        ("20ºC", "20°C"),
    ],
)
def test_loan_words_and_typographic_letters_are_read_as_english(typed, plain):
    assert sounds(typed) == sounds(plain)


def test_a_foreign_word_is_said_only_as_its_say_has_it():
    own = {"größer": ("G R ER S ER",), "łza": ("W Z AA",), "für mich": ("F IH R M IH SH",)}
    assert sounds("Größer", own) == {"G R ER S ER"}
    assert sounds("go größer", own) == {"G OW G R ER S ER"}
    assert sounds("go łza", own) == {"G OW W Z AA"}
    assert sounds("für mich", own) == {"F IH R M IH SH"}
    with pytest.raises(StapesError, match=r'^"lumière" in "größer lumière" does not'):
        pronounce("größer lumière", own)


@pytest.mark.parametrize("way", ["L UW M AO S", "l uw1 m ao2 s", "loo moss", "LOO-moss"])
def test_a_users_way_takes_the_place_of_a_guess(way):
    assert sounds("lumos", {"Lumos": (way,)}) == {"L UW M AO S"}
    assert pronounce("lumos on", {"lumos": (way,)}).guesses == {}


def test_a_users_way_adds_to_the_dictionary_and_names_what_cannot_be_read():
    assert sounds("café", {"café": ("calf",)}) == sounds("cafe") | sounds("calf")
    assert not any("Y" in way for way in sounds("kettle", {"kettle": ("kett ul",)}))
    assert sounds("go up", {"go up": ("gup",)}) == sounds("go up") | {"G AH P"}
    assert "JH IH P IY OW AH P" in sounds("GPIO up", {"GPIO": ("JH IH P IY OW",)})
    assert sounds("свет", {"свет": ("S V EH T",)}) == {"S V EH T"}


@pytest.mark.parametrize(
    ("one", "other", "verdict"),
    [
        ("right", "write", "same"),
        ("2", "too", "same"),
        ("red", "read", "same"),
        ("no", "go", "close"),
        ("stop", "top", "close"),
        ("thirteen", "thirty", "close"),
        ("bed", "bad", "close"),
        ("lights", "lights on", "close"),
        ("light on", "lights on", "close"),
        ("lights on", "lights off", None),
        ("up", "stop", None),
        ("left", "right", None),
        ("computer", "jarvis", None),
    ],
)
def test_entries_that_sound_alike(one, other, verdict):
    one, other = pronounce(one), pronounce(other)
    assert alike(one, other) == alike(other, one) == verdict
