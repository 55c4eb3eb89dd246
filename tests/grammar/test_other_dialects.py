"""Grammars that were written for other recognisers: Rhasspy's forms, encodings and imports."""

import re
from itertools import islice, product

import pytest

from stapes.errors import StapesError
from stapes.grammar import Grammar, read_grammar


@pytest.fixture
def read(tmp_path):
    def read(main, beside=None):
        for name, content in {"main.jsgf": main, **(beside or {})}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content if type(content) is bytes else content.encode())
        return read_grammar(tmp_path / "main.jsgf")

    return read


@pytest.mark.parametrize(
    ("body", "said", "slots"),
    [
        ("volume (0..100){level}", "volume forty two", {"level": 42}),
        ("volume (0..100){level}", "volume zero one hundred", None),
        ("volume 1..5", "volume two", {"number": 2}),
        ("(0..100,25){level} percent", "seventy five percent", {"level": 75}),
        ("(0..100,25){level} percent", "seventy percent", None),
        ("(-5..5){by}", "minus three", {"by": -3}),
        ("fan (on:1 | off:0){state}", "fan on", {"state": 1}),
        ("fan (on:1 | off:0){state}", "fan off", {"state": 0}),
        ("fan (on:1 | off:0){state}", "fan on one", None),
        ("fan on:true{state}", "fan on", {"state": True}),
        ("(10:low | 20:2){speed}", "ten", {"speed": "low"}),
        ("((living room):lounge | hall){room}", "living room", {"room": "lounge"}),
        ('("living room":light.lounge | hall){room}', "hall", {"room": "hall"}),
        ("wake at (7:05 | 7:30:late){at}", "wake at seven oh five", {"at": "7:05"}),
        ("wake at (7:05 | 7:30:late){at}", "wake at seven thirty", {"at": "late"}),
    ],
)
def test_rhasspys_ranges_and_values_mean_what_they_do_there(body, said, slots):
    assert Grammar(f"public <all> = {body};").parse(said) == slots


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("(100..0){n}", "upwards"),
        ("(0..999999,2){n}", "1,000 numbers at most"),
        ("(0...100){n}", "is no range"),
        ("(0 .. 100){n}", "is no range"),
        ("(0\u2026100){n}", "is no range"),
        ("(0.5..2){n}", "is no range"),
        ("(on: 1){state}", "a colon goes between"),
        ("(on :1){state}", "a colon goes between"),
        ("(on):(full power)", "several words"),
        ("(desk lamp:light){what}", "shares a slot"),
        ("on:1!int", "converter"),
        ("($rooms){room}", "write it as a rule"),
    ],
)
def test_a_form_that_stapes_cannot_follow_is_refused_and_not_read_aloud(read, body, cause):
    with pytest.raises(StapesError, match=f"line 1: .*{cause}"):
        read(f"public <all> = {body};")


@pytest.mark.parametrize(
    ("declared", "saved"),
    [("ISO8859-1", "cp1252"), ("MacRoman", "mac_roman"), ("ISO8859-1", "utf-8")],
)
def test_the_encoding_in_the_header_is_heeded(read, declared, saved):
    text = f"#JSGF V1.0 {declared} en;\npublic <a> = one \u201ccafé latte\u201d {{drink}};"
    assert read(text.encode(saved)).parse("one cafe latte") == {"drink": "café latte"}


@pytest.mark.parametrize("declared", ["", "UTF-8", "en", "hex"])
def test_text_that_its_header_does_not_explain_is_refused(read, declared):
    with pytest.raises(StapesError, match="line 2: not UTF-8"):
        read(f"#JSGF V1.0 {declared};\npublic <a> = café;".encode("latin-1"))


ROOMS = "grammar rooms;\npublic <room> = <name>;\n<name> = hall | den;\npublic <shelf> = top {=1};"


@pytest.mark.parametrize(
    ("heading", "rule", "file"),
    [
        ("import <rooms.*>;", "<room>", "rooms.jsgf"),
        ("import <rooms.room>;", "<rooms.room>", "rooms.gram"),
        ("import <com.acme.rooms.room>;", "<room>", "com/acme/rooms.jsgf"),
        ("import <com.acme.rooms.*>;", "<rooms.room>", "rooms.jsgf"),
        ("", "<rooms.room>", "rooms.jsgf"),
    ],
)
def test_an_imported_rule_uses_the_rules_of_its_own_file(read, heading, rule, file):
    grammar = read(f"{heading} public <go> = <name> {rule} {{to}}; <name> = robot;", {file: ROOMS})
    assert sorted(grammar.samples(9)) == [
        ("robot den", {"to": "den"}),
        ("robot hall", {"to": "hall"}),
    ]


def test_an_imported_value_goes_under_its_rules_own_name(read):
    grammar = read("import <rooms.*>; public <go> = <shelf>;", {"rooms.jsgf": ROOMS})
    assert grammar.parse("top") == {"shelf": 1}


def test_files_may_import_each_other_and_ready_rules(read):
    other = "import <main.*>; public <more> = and <digit> [<go>];"
    grammar = read("import <b.*>; public <go> = go <more>; <digit> = toe;", {"b.jsgf": other})
    assert grammar.parse("go and two go and six") == {"digit": [2, 6]}


@pytest.mark.parametrize(
    ("main", "rooms", "message"),
    [
        ("import <halls.*>;", ROOMS, "line 1: <halls.*> is no ready rule, and there is no halls.j"),
        ("import <rooms.name>;", ROOMS, "<name> is private to rooms.jsgf"),
        ("import <rooms.rom>;", ROOMS, 'rooms.jsgf has no rule <rom>. Is it "room"'),
        ("import <rooms.shelf>;", ROOMS, "there is no rule <room>"),
        ("import <rooms.*>; import <more.*>;", ROOMS, "write <more.room> or <rooms.room>"),
        ("import <rooms.*>;", ROOMS.replace("| den", "| (den"), "line 3 of rooms.jsgf: a ("),
        ("import <rooms.*>;", ROOMS.replace("den", "灯"), "line 3 of rooms.jsgf: "),
        ("import <./rooms.*>;", ROOMS, "is no ready rule"),
    ],
)
def test_a_mistake_in_an_import_is_reported_with_its_file_and_line(read, main, rooms, message):
    with pytest.raises(StapesError, match=re.escape(message)):
        read(f"{main} public <go> = <room>;", {"rooms.jsgf": rooms, "more.jsgf": ROOMS})


def test_too_many_unknown_words_are_refused_before_any_is_guessed(read, monkeypatch):
    monkeypatch.setattr("stapes.vocabulary.pronounce.guess", pytest.fail)
    syllables = ["".join(pair) for pair in product("bdgkmnp", "aiu")]
    words = " | ".join(f"zo{''.join(word)}x" for word in islice(product(syllables, repeat=3), 4500))
    with pytest.raises(StapesError, match=r"4,500 of its words.*holds 256"):
        read(f"public <a> = <names>; <names> = {words};")
    assert list(read(f"public <a> = go; <unused> = {words};").words) == ["go"]
