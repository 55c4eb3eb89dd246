"""Finds a board and makes sure that it runs a supported MicroPython, installing one if needed."""

import os
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from stapes.board.disk import list_files
from stapes.board.interpreter import NEWEST, OLDEST, PINNED, stock_image
from stapes.board.parts import MODELS, PROCESSORS, Model, Processor
from stapes.board.usb import Choose, Usb, board_id, pick
from stapes.chip.wire.port import Port
from stapes.chip.wire.repl import Repl
from stapes.errors import StapesError
from stapes.paths import cache_folder
from stapes.storage import write_whole

_APPEAR_SECONDS = 30
_LOOK_SECONDS = 0.25
_IDENTITY = "sys.implementation.name, tuple(sys.implementation.version), os.uname().machine"
_TO_BOOT_DRIVE = {
    "micropython": "import machine; machine.bootloader()",
    "circuitpython": "import microcontroller as m\nm.on_next_reset(m.RunMode.UF2)\nm.reset()",
}

_Found = TypeVar("_Found")


@dataclass(frozen=True)
class User:
    """The callbacks through which flashing talks to its user.

    Without `confirm`, any step that needs consent fails with an error.
    """

    say: Callable[[str], None] = lambda text: None
    confirm: Callable[[str], bool] | None = None
    choose: Choose | None = None


@dataclass(frozen=True)
class Prepared:
    """A board at its raw REPL. The caller closes `repl.port`."""

    repl: Repl
    model: Model
    # What was on the board before its MicroPython was replaced, by path.
    earlier_files: dict[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class _Interpreter:
    name: str
    version: tuple[int | str, ...]
    machine: str

    @property
    def model(self) -> Model | None:
        for model in MODELS.values():
            stock = f"Raspberry Pi {model.title} with {model.processor.name}"
            if _bare(self.machine).removesuffix("a") == _bare(stock):  # CircuitPython adds the "a"
                return model
        return None

    @property
    def processor(self) -> Processor | None:
        return next((own for own in PROCESSORS if own.name in self.machine.upper()), None)

    @property
    def is_checked(self) -> bool:
        released = not any(self.version[3:])
        in_range = OLDEST <= self.version[:2] <= NEWEST
        return self.name == "micropython" and self.model is not None and released and in_range

    def __str__(self) -> str:
        title = {"micropython": "MicroPython", "circuitpython": "CircuitPython"}
        version = ".".join(str(part) for part in self.version if part != "")
        return f"{title.get(self.name, self.name)} {version} ({self.machine})"


def _bare(name: str) -> str:
    return name.replace(" ", "").lower()


def prepare(usb: Usb, place: str | None, model: Model, user: User) -> Prepared:
    """Bring a board to the raw REPL of a supported MicroPython.

    `place` is a port, a boot drive, or None to search. `model` chooses the image to install if the
    board does not say what it is.
    """
    place = place or _search(usb, user)
    if os.path.isdir(place):
        drive = Path(place)
        _check_boot_drive(drive, model)
        if not usb.is_blank(drive):
            _get_consent_for_drive(drive, model, user)
        return _install(usb, drive, model, user, {})
    port = usb.open(place)
    try:
        repl = Repl(port)
        found = _identify(repl)
        if found.is_checked and found.model:
            user.say(f"Found {found} on {place}.")
            repl.enter()
            return Prepared(repl, found.model)
        model = found.model or model
        _check_processor(f"{place} runs {found}", found.processor, model)
        _get_consent(found, place, user)
        stock_image(model)  # Download first, so that a failure leaves the board as it is.
        files = _back_up(repl, user)
        drives = usb.drives()
        with suppress(StapesError):  # The port may vanish before the board acknowledges.
            repl.start(_TO_BOOT_DRIVE.get(found.name, ""))
    except BaseException:
        _close(port)
        raise
    _close(port)
    drive = _appears(usb, lambda: next((new for new in usb.drives() if new not in drives), None))
    if drive is None:
        raise StapesError(
            f"the boot drive {model.processor.drive} did not appear: mount it, and run this again"
        )
    _check_boot_drive(drive, model)
    return _install(usb, drive, model, user, files if found.name == "micropython" else {})


def _search(usb: Usb, user: User) -> str:
    places = [*usb.ports(), *map(str, usb.drives())]
    if not places:
        raise StapesError(
            "found no board. Use a USB cable that carries data. For a new board, hold BOOTSEL "
            "while you plug it in, and open the drive RPI-RP2 or RP2350 if the PC does not mount it"
        )
    return pick(places, user.choose)


def _identify(repl: Repl) -> _Interpreter:
    repl.enter(soft_reset=False)
    repl.run("import os, sys")
    found = _Interpreter(*repl.evaluate(f"({_IDENTITY})"))
    if "RISCV" in found.machine.upper():
        raise StapesError(
            f"this is the RISC-V build of {found}, which cannot run Stapes's Arm code. To install "
            "the Arm build, copy your files off the board, hold BOOTSEL while you plug it in, and "
            "run this again"
        )
    if not found.processor:
        raise StapesError(f"this is {found}, and Stapes runs only on an RP2040 or an RP2350")
    return found


def _get_consent(found: _Interpreter, place: str, user: User) -> None:
    oldest, newest = (".".join(map(str, release)) for release in (OLDEST, NEWEST))
    problem = f"{place} runs {found}, and Stapes needs stock MicroPython {oldest} to {newest}"
    fate = "put back" if found.name == "micropython" else "erased from the board"
    question = (
        f"{problem}. Replace it with {PINNED}? Its files will be copied to this PC, and {fate}."
    )
    _ask(user, question, f"{problem}: pass --yes to replace it")


def _get_consent_for_drive(drive: Path, model: Model, user: User) -> None:
    """Ask before installing through a boot drive, because the board's files may be lost.

    Each build of MicroPython formats the flash where it expects a file system and finds none.
    """
    (other,) = (own for own in MODELS.values() if own.processor == model.processor and own != model)
    risk = (
        f"{drive} is a boot drive, which does not tell what the board is or holds. Installing "
        f"MicroPython {PINNED} for a {model.title} replaces its program, and erases its files if "
        f"it is a {other.title} or ran anything but stock MicroPython. To keep its files, plug it "
        "in without BOOTSEL"
    )
    _ask(user, f"{risk}. Install it now?", f"{risk}. To install it now, pass --yes")


def _ask(user: User, question: str, if_nobody_can_answer: str) -> None:
    if user.confirm is None:
        raise StapesError(if_nobody_can_answer)
    if not user.confirm(question):
        raise StapesError("nothing was changed")


def backup_folder() -> Path:
    """Create and return a new, dated folder for a backup, inside the cache folder."""
    backups = cache_folder() / "backups"
    backups.mkdir(exist_ok=True)
    return Path(tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d-"), dir=backups))


def _back_up(repl: Repl, user: User) -> dict[str, bytes]:
    """Copy the board's files to this PC, and return their contents by path.

    Another build may keep its file system elsewhere in flash, and the new one then formats over it.
    """
    files = {path: repl.read_file(path) for path in list_files(repl)}
    if files:
        folder = backup_folder()
        for path, content in files.items():
            names = [name for name in path.replace("\\", "/").split("/") if name.strip(".")]
            copy = folder.joinpath(*(name.replace(":", "_") for name in names))
            copy.parent.mkdir(parents=True, exist_ok=True)
            write_whole(copy, content)
        user.say(f"Copied the board's files to {folder}.")
    return files


def _check_boot_drive(drive: Path, model: Model) -> None:
    identity = board_id(drive)
    processor = next((own for own in PROCESSORS if own.drive == identity), None)
    if not processor:
        raise StapesError(f"{drive} is not a Pico's boot drive, which is named RPI-RP2 or RP2350")
    _check_processor(f"{drive} is the boot drive of an {processor.name}", processor, model)


def _check_processor(found: str, processor: Processor | None, model: Model) -> None:
    if processor != model.processor:
        names = " or ".join(name for name, own in MODELS.items() if own.processor == processor)
        raise StapesError(
            f"{found}, and the board file is for a {model.title}: give a --board whose model is "
            f"{names}"
        )


def _copy_to_drive(drive: Path, image: bytes) -> OSError | None:
    """Copy the image to the boot drive, and return any error that came after the copy began.

    Such an error need not mean that the copy failed. The board restarts as soon as the last block
    arrives, and macOS may report that as an I/O error and go on showing the drive for a while. Only
    the board's return as a serial port tells success from failure.
    """
    try:
        file = (drive / "micropython.uf2").open("wb")
    except OSError as error:
        raise _cannot_write(drive, error) from error
    try:
        with file:
            file.write(image)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        return error
    return None


def _cannot_write(drive: Path, error: OSError) -> StapesError:
    return StapesError(
        f"cannot write to {drive} ({error.strerror}): replug the board with BOOTSEL held, and run "
        "this again"
    )


def _install(usb: Usb, drive: Path, model: Model, user: User, files: dict[str, bytes]) -> Prepared:
    image = stock_image(model)
    user.say(f"Installing MicroPython {PINNED} for a {model.title} through {drive}.")
    ports = usb.ports()
    copy_error = _copy_to_drive(drive, image)
    refusal = StapesError(
        "the board did not come back as a serial port: replug it, and run this again. A board has "
        "no port until its boot.py ends"
    )

    def new_port() -> Port | None:
        nonlocal refusal
        if names := [name for name in usb.ports() if name not in ports]:
            try:
                return usb.open(pick(names, user.choose))
            except StapesError as error:  # A new port is often locked for a moment.
                refusal = error
        return None

    port = _appears(usb, new_port)
    if port is None:
        raise _cannot_write(drive, copy_error) if copy_error and board_id(drive) else refusal
    try:
        repl = Repl(port)
        if not (found := _identify(repl)).is_checked:
            raise StapesError(f"the board still runs {found}: run this again")
        repl.enter()
    except BaseException:
        _close(port)
        raise
    return Prepared(repl, model, files)


def _appears(usb: Usb, look: Callable[[], _Found | None]) -> _Found | None:
    """Poll `look` until it finds something and return that, or None after the time limit."""
    for _ in range(int(_APPEAR_SECONDS / _LOOK_SECONDS)):
        usb.wait(_LOOK_SECONDS)
        if (found := look()) is not None:
            return found
    return None


def _close(port: Port) -> None:
    with suppress(OSError):
        port.close()
