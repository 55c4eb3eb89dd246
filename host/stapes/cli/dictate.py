"""Take down free text, from sound files or from a microphone.

With --port, the board listens for its wake word, and then streams sound to this PC until you say
"stop dictation". This command runs outside the chip's budget, and needs stapes[dictate].
"""

import argparse
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from stapes.board.connect import EMULATOR
from stapes.cli import dictate_files, dictate_live
from stapes.cli.output import err, out, progress, warn
from stapes.cli.ports import add_port_arguments
from stapes.dictation import DEFAULT_MODEL
from stapes.dictation.arpa import ARPA, ARPA_GZIP, arpa_bytes, read_arpa
from stapes.dictation.beam import FOR_OWN_TEXT, Weights
from stapes.dictation.documents import read_documents
from stapes.dictation.editing import COMMANDS
from stapes.dictation.english import general_english
from stapes.dictation.extra import require_extra
from stapes.dictation.formats import SUFFIXES, format_of
from stapes.dictation.kneser_ney import estimate
from stapes.dictation.mixing import with_text
from stapes.dictation.notebook import Notebook
from stapes.dictation.readings import SCRIPT, Reader
from stapes.dictation.search import Search
from stapes.dictation.session import SILENCE_SECONDS
from stapes.dictation.text import tokenised
from stapes.dictation.trigram import Trigram
from stapes.errors import StapesError
from stapes.sound.files import require_sounds
from stapes.storage import require_replaceable, write_keeping_earlier, write_whole

if TYPE_CHECKING:
    from stapes.dictation.acoustic import AcousticModel

_ENGLISH, _NONE = "english", "none"


@dataclass(frozen=True)
class _Loaded:
    model: "AcousticModel"
    search: Search
    english: bool


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", metavar="PATH", nargs="*", type=Path, help="a sound file, or a folder of them")
    add("--pc", action="store_true", help="listen to the PC's microphone, not a board's")
    add("--wake", metavar="WORD", help="the board's word that starts dictation, if not its own")
    add(
        "--silence",
        metavar="SECONDS",
        type=int,
        help=f"go back to the wake word after this long with no words (default {SILENCE_SECONDS})",
    )

    add = parser.add_argument_group("the output").add_argument
    add("--format", choices=SUFFIXES, help="by default, text, or what the ending of -o says")
    add("--json", action="store_true", help="print a line for each file or phrase, with word times")
    add(
        "-o",
        "--output",
        metavar="FILE",
        type=Path,
        help="the file, or for recordings a folder; live dictation adds to what the file holds",
    )
    add("--replace", action="store_true", help="write a recording's text over a file that exists")
    add("--punctuate", action="store_true", help='obey "comma" and the rest in recordings too')

    add = parser.add_argument_group("the models").add_argument
    add("--model", default=DEFAULT_MODEL, help=f"a hub name or a folder (default {DEFAULT_MODEL})")
    add(
        "--text",
        metavar="PATH",
        type=Path,
        action="append",
        default=[],
        help="a document of yours, or a folder of them, to learn words from; may be repeated",
    )
    add(
        "--language-model",
        metavar="FILE",
        help=f"an ARPA file, {_ENGLISH} or {_NONE} (default {_ENGLISH}, for an English --model)",
    )
    add(
        "--write-arpa", metavar="FILE", type=Path, help="save the language model, with --text in it"
    )

    add = parser.add_argument_group("your voice").add_argument
    add("--learn", metavar="PROFILE", type=Path, help="learn a voice from a reading of the script")
    add("--profile", type=Path, help="use a voice that --learn kept")
    add("--script", metavar="FILE", type=Path, help="the text that was read, if not the usual one")
    add("--show-script", action="store_true", help="print the usual script, to record it")
    add_port_arguments(parser)


def run(args: argparse.Namespace) -> int:
    if args.show_script:
        out.print(SCRIPT.read_text("utf-8"), end="")
        return 0
    require_extra()
    _check(args)
    live = bool(args.port or args.pc)
    if not (args.paths or live):
        _language_model(args, _is_english(args.model))
        return 0
    files = list(dict.fromkeys(file for path in args.paths for file in require_sounds(path)))
    with ExitStack() as stack:
        if args.learn:
            return _learn(args, stack)
        if live:
            notebook = args.output and Notebook(args.output)
            microphone = dictate_live.open_microphone(args, stack)
            loaded = _load(args, stack, commands=True)
            return dictate_live.dictate(
                microphone, loaded.model, loaded.search, notebook, args.json
            )
        outputs = dictate_files.plan(args, files)
        loaded = _load(args, stack, commands=args.punctuate)
        return dictate_files.write(outputs, loaded.model, loaded.search, args.punctuate)


def _check(args: argparse.Namespace) -> None:
    sources = bool(args.paths) + bool(args.port) + args.pc
    live = args.port or args.pc
    shapes_output = args.output or args.format or args.json or args.replace or args.punctuate
    faults = {
        "give just one of sound files, --port and --pc": sources > 1,
        "there is nothing to take down: name a sound file or a folder of them, or give --port for "
        "a board's microphone or --pc for this PC's": not sources
        and (not args.write_arpa or args.learn or shapes_output),
        "--sound, --board and --wake are for a board: add --port": not args.port
        and (args.sound or args.board or args.wake),
        "an emulated board hears nothing without --sound FILE": args.port == EMULATOR
        and not args.sound,
        "--silence is for a microphone, and is from 1 to 600 seconds": args.silence is not None
        and not (live and 1 <= args.silence <= 600),
        "--json and --format disagree: leave one out": args.json
        and args.format not in (None, "json"),
        "live dictation only adds text to a file: leave out --format and --replace, and end -o "
        "with .txt. For JSON, redirect the output of --json": live
        and (args.replace or {args.format, format_of(args.output)} - {None, "text"}),
        "--learn writes only a profile, from the plain model: leave out --profile and the options "
        "for the output": args.learn and (shapes_output or args.profile),
        "--script is the text that --learn listens for: add --learn PROFILE": args.script
        and not args.learn,
    }
    for message, found in faults.items():
        if found:
            raise StapesError(message)
    if args.write_arpa:
        require_replaceable(args.write_arpa, ARPA_GZIP if _is_gzip(args.write_arpa) else ARPA)


def _is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _is_english(name: str) -> bool:
    from stapes.dictation.hub import is_english, model_folder

    return name == DEFAULT_MODEL or is_english(model_folder(name, err.print))


def _load(args: argparse.Namespace, stack: ExitStack, commands: bool) -> _Loaded:
    # These need the extra, and are slow to import.
    from stapes.dictation.acoustic import AcousticModel
    from stapes.dictation.adapters import Adapters, read_profile
    from stapes.dictation.hub import model_folder

    profile = args.profile and read_profile(args.profile)
    english = _is_english(args.model)
    language = _language_model(args, english)
    model = AcousticModel(model_folder(args.model, err.print))
    if profile:
        stack.enter_context(Adapters.from_profile(model, profile).attached())
    if not language and not args.language_model:
        warn(f"{args.model} is not English, so every word is spelt by ear: add text with --text")
    own = args.text or args.language_model not in (None, _ENGLISH)
    weights = FOR_OWN_TEXT if own else Weights()
    search = Search(model.alphabet, language, COMMANDS if commands else None, english, weights)
    return _Loaded(model, search, english)


def _language_model(args: argparse.Namespace, english: bool) -> Trigram | None:
    """Build the language model that the options ask for, and write it if they ask for that."""
    name = args.language_model or (_ENGLISH if english else _NONE)
    model = None
    if name != _NONE:
        model = general_english() if name == _ENGLISH else read_arpa(Path(name), warn)
    if args.text:
        text = tokenised(read_documents(args.text, warn), english)
        if not text.length:
            raise StapesError(f"there are no words in {', '.join(map(str, args.text))}")
        if model:
            mixture = with_text(model, text)
            model = mixture.model
            err.print(
                f"Mixed in {text.length:,} words of your text, with a weight of "
                f"{mixture.weight:.0%}. {mixture.new_words:,} joined the lexicon."
            )
        else:
            model = estimate(text.words, text.tokens)
    if args.write_arpa:
        if not model:
            raise StapesError("there is no language model to write: add --text")
        write_whole(args.write_arpa, arpa_bytes(model, _is_gzip(args.write_arpa)))
        err.print(f"Wrote {args.write_arpa}.")
    return model


def _learn(args: argparse.Namespace, stack: ExitStack) -> int:
    from stapes.dictation.adapters import PROFILE
    from stapes.dictation.learning import learn

    require_replaceable(args.learn, PROFILE)
    listening = stack.enter_context(ExitStack())
    microphone = None if args.paths else dictate_live.open_microphone(args, listening)
    loaded = _load(args, stack, commands=bool(microphone))
    if not (loaded.english or args.script or args.paths):
        raise StapesError("the usual script is in English: give a text to read with --script")
    reader = Reader(loaded.model, loaded.english, args.script or SCRIPT)
    if microphone:
        examples = dictate_live.read_script(microphone, reader, loaded.model, loaded.search)
        listening.close()
    else:
        with err.status("Listening to the recordings"):
            examples = reader.from_files(args.paths, warn)
    outcome = learn(loaded.model, loaded.search, examples, progress)
    held = f"{outcome.held_words} held-out words"
    if not outcome.before.words:
        out.print(f"All {held} were right already, so no profile is needed and none was written.")
        return 0
    out.print(f"Errors in {held}: {outcome.before.words} before, and {outcome.after.words} after.")
    if not outcome.adapters:
        out.print(f"That is no sure gain, so {args.learn} was not written.")
        return 0
    if earlier := write_keeping_earlier(args.learn, outcome.adapters.profile()):
        out.print(f"The earlier profile is now {earlier}.")
    out.print(f"Wrote {args.learn}. To use it, add --profile {args.learn}")
    return 0
