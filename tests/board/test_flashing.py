"""Flashing, with no MicroPython image."""

import errno
import hashlib
import io
import ssl
import struct
from types import SimpleNamespace

import pytest
import truststore
from pretend import PICO, PICO_2, PICO_2_W, PretendBoard, PretendUsb

from stapes.board import interpreter, prepare, uf2, usb
from stapes.board.flashing import flash
from stapes.board.parts import MODELS
from stapes.board.payload import MAIN, Payload, firmware_files
from stapes.board.prepare import User
from stapes.board.profile import load_profile
from stapes.cli.main import main
from stapes.errors import StapesError

ROM_AT = 0x60000
SETTINGS = "lib/stapes/settings.json"
AGREEING = User(confirm=lambda question: True)


@pytest.fixture
def payload(small):
    return Payload(small, load_profile("pico-inmp441"))


@pytest.fixture
def board(tmp_path):
    return PretendBoard(tmp_path / "board")


@pytest.fixture(autouse=True)
def no_downloads(monkeypatch, tmp_path):
    monkeypatch.setattr(prepare, "stock_image", lambda model: model.build.encode())
    monkeypatch.setattr(prepare, "cache_folder", lambda: tmp_path)


def is_flashed(board, payload, at=ROM_AT):
    files = all((board.root / p[1:]).read_bytes() == code for p, code in firmware_files().items())
    rom = board.flash[at:].startswith(payload.rom.image)
    return files and rom and (board.root / SETTINGS).exists()


def test_a_board_with_micropython_gets_firmware_rom_and_main(tmp_path, board, payload):
    assert flash(payload, usb=PretendUsb(tmp_path, a=board)).module_starts
    assert is_flashed(board, payload)
    assert (board.root / "main.py").read_text() == MAIN
    assert board.closed


def test_users_files_and_taught_words_survive(tmp_path, board, payload):
    (board.root / "main.py").write_text("# stapes.module.run()\nprint(1)")
    (board.root / "lib" / "stapes").mkdir(parents=True)
    (board.root / "lib" / "stapes" / "old.py").write_text("stale")
    (board.root / "lib" / "mine.py").write_text("mine")
    board.flash[0x80000:0xA0000] = taught = b"word" * 0x8000
    assert not flash(payload, usb=PretendUsb(tmp_path, a=board)).module_starts
    assert (board.root / "main.py").read_text().endswith("print(1)")
    assert (board.root / "lib" / "mine.py").read_text() == "mine"
    assert board.flash[0x80000:0xA0000] == taught
    assert not (board.root / "lib" / "stapes" / "old.py").exists()


def test_a_pico_w_keeps_its_rom_below_its_own_file_system(tmp_path, payload):
    board = PretendBoard(tmp_path / "w", machine="Raspberry Pi Pico W with RP2040")
    board.set_interpreter_end(0xD5900)
    flash(payload, usb=PretendUsb(tmp_path, a=board))
    assert is_flashed(board, payload, 0xEC000)


@pytest.mark.parametrize("machine", [PICO, PICO_2])
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda board: board.set_interpreter_end(board.files_at - 0x3FFFF), "no room for a ROM"),
        (lambda board: setattr(board, "romfs_partitions", 1), "keeps a ROMFS"),
        (lambda board: setattr(board, "files_at", 0x1C0000), "keeps its files at 0x101c0000"),
        (lambda board: board.flash.__setitem__(0x1D4, 0), "does not say where it ends"),
    ],
)
def test_nothing_is_written_to_an_unexpected_layout(tmp_path, payload, machine, spoil, message):
    board = PretendBoard(tmp_path / "board", machine=machine)
    spoil(board)
    refuses_untouched(tmp_path, board, payload, message)


def test_nothing_is_written_to_a_pico_2_that_runs_from_a_partition(tmp_path, payload):
    board = PretendBoard(tmp_path / "board", machine=PICO_2)
    board.registers[0x400D0034] |= 2
    refuses_untouched(tmp_path, board, payload, "runs from a partition")


def refuses_untouched(tmp_path, board, payload, message):
    before, bus = bytes(board.flash), PretendUsb(tmp_path, a=board)
    with pytest.raises(StapesError, match=message):
        flash(payload, user=AGREEING, usb=bus)
    assert board.flash == before and not list(board.root.iterdir()) and not bus.installed


def test_micropython_1_29_is_kept(tmp_path, payload):
    board = PretendBoard(tmp_path / "new", version=(1, 29, 0, ""))
    flash(payload, usb=PretendUsb(tmp_path, a=board))
    assert is_flashed(board, payload)


def test_a_flash_cut_at_any_command_never_looks_finished_and_is_mended(tmp_path, board, payload):
    flash(payload, usb=PretendUsb(tmp_path, a=board))
    for cut in range(1, board.commands, 3):
        victim = PretendBoard(tmp_path / f"cut{cut}")
        victim.commands_left = cut
        with pytest.raises(StapesError, match="unplugged"):
            flash(payload, usb=PretendUsb(tmp_path, a=victim))
        assert not (victim.root / SETTINGS).exists() or is_flashed(victim, payload)
        assert flash(payload, usb=PretendUsb(tmp_path, a=victim)).module_starts
        assert is_flashed(victim, payload)


def test_a_rom_that_reads_back_wrongly_is_not_given_settings(tmp_path, board, payload):
    flash(payload, usb=PretendUsb(tmp_path, a=board))
    board.flash[ROM_AT] = 0
    board.stuck_byte = ROM_AT + 100
    with pytest.raises(StapesError, match="the ROM reads back differently"):
        flash(payload, usb=PretendUsb(tmp_path, a=board))
    assert not (board.root / SETTINGS).exists()


def test_a_full_file_system_is_named_before_anything_is_removed(tmp_path, board, payload):
    flash(payload, usb=PretendUsb(tmp_path, a=board))
    board.free_sectors = 1
    with pytest.raises(StapesError, match="too full"):
        flash(payload, usb=PretendUsb(tmp_path, a=board))
    assert is_flashed(board, payload)


def test_a_blank_board_gets_micropython_through_its_drive(tmp_path, board, payload):
    board.in_boot_loader = True
    other = tmp_path / "media" / "maker" / "FEATHERBOOT"
    other.mkdir(parents=True)
    (other / "INFO_UF2.TXT").write_text("Board-ID: SAMD21G18A-Feather-v0\n")
    bus = PretendUsb(tmp_path, a=board)
    flash(payload, user=AGREEING, usb=bus)
    assert bus.installed == [b"RPI_PICO"]
    assert is_flashed(bus.boards["a"], payload)
    assert len(list(other.iterdir())) == 1


@pytest.mark.parametrize("named", [False, True])
def test_a_boot_drive_is_not_written_without_a_yes(tmp_path, board, payload, named):
    board.in_boot_loader = True
    bus = PretendUsb(tmp_path, a=board)
    (drive,) = bus.drives()
    place, questions = str(drive) if named else None, []
    with pytest.raises(StapesError, match=r"erases its files if it is a Pico W.*pass --yes"):
        flash(payload, place, usb=bus)
    with pytest.raises(StapesError, match="nothing was changed"):
        flash(payload, place, User(confirm=questions.append), bus)
    assert "erases its files if it is a Pico W" in questions[0]
    assert [path.name for path in drive.iterdir()] == ["INFO_UF2.TXT"]


@pytest.mark.parametrize("arrived", [True, False])
def test_an_io_error_from_the_boot_drive_counts_only_if_the_board_stays_away(
    tmp_path, board, payload, monkeypatch, arrived
):
    board.in_boot_loader = True
    bus = PretendUsb(tmp_path, a=board)
    (drive,) = bus.drives()

    def fail_once_with_the_drive_still_mounted(descriptor):
        monkeypatch.setattr(prepare.os, "fsync", lambda descriptor: None)
        if not arrived:
            monkeypatch.setattr(bus, "wait", lambda seconds: None)
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(prepare.os, "fsync", fail_once_with_the_drive_still_mounted)
    if arrived:
        flash(payload, str(drive), AGREEING, bus)
        assert is_flashed(bus.boards["a"], payload)
    else:
        with pytest.raises(StapesError, match=r"cannot write to .*Input/output error"):
            flash(payload, str(drive), AGREEING, bus)


def test_among_several_boards_only_the_chosen_one_is_touched(tmp_path, board, payload):
    second = PretendBoard(tmp_path / "second")
    bus = PretendUsb(tmp_path, a=board, b=second)
    with pytest.raises(StapesError, match=r"several boards \(a, b\)"):
        flash(payload, usb=bus)
    flash(payload, user=User(choose=lambda question, choices: choices[1]), usb=bus)
    assert is_flashed(second, payload)
    assert board.commands == 0


def test_no_board_is_explained(tmp_path, payload):
    with pytest.raises(StapesError, match="hold BOOTSEL"):
        flash(payload, usb=PretendUsb(tmp_path))


@pytest.mark.parametrize("in_boot_loader", [False, True])
@pytest.mark.parametrize(
    ("name", "machine", "rom_at"), [("pico-2", PICO_2, 0xC0000), ("pico-2-w", PICO_2_W, 0x140000)]
)
def test_a_pico_2_gets_its_own_build_and_layout(
    tmp_path, small, name, machine, rom_at, in_boot_loader
):
    board = PretendBoard(tmp_path / "two", machine=machine)
    board.in_boot_loader = in_boot_loader
    bus, payload = PretendUsb(tmp_path, a=board), Payload(small, load_profile(f"{name}-inmp441"))
    flash(payload, user=AGREEING, usb=bus)
    assert is_flashed(bus.boards["a"], payload, rom_at)
    assert bus.installed == [MODELS[name].build.encode()] * in_boot_loader


@pytest.mark.parametrize(
    ("machine", "in_boot_loader", "name", "message"),
    [
        (PICO_2 + "-RISCV", False, "pico-2", "the RISC-V build"),
        (PICO_2, True, "pico", "of an RP2350.*pico-2 or pico-2-w"),
        (PICO, True, "pico-2", "of an RP2040.*pico or pico-w"),
        ("Seeed XIAO RP2350 with RP2350", False, "pico", "XIAO.*pico-2 or pico-2-w"),
        ("Generic ESP32 module with ESP32", False, "pico", "only on an RP2040 or an RP2350"),
    ],
)
def test_a_wrong_chip_is_refused_by_name(tmp_path, small, machine, in_boot_loader, name, message):
    board = PretendBoard(tmp_path / "two", machine=machine)
    board.in_boot_loader = in_boot_loader
    refuses_untouched(tmp_path, board, Payload(small, load_profile(f"{name}-inmp441")), message)
    assert board.in_boot_loader == in_boot_loader


@pytest.mark.parametrize(
    ("identity", "named", "restored"),
    [
        ({"version": (1, 19, 1)}, "MicroPython 1.19.1", True),
        ({"version": (1, 30, 0, "")}, "MicroPython 1.30.0", True),
        ({"version": (1, 28, 0, "preview")}, "1.28.0.preview", True),
        ({"machine": "Waveshare RP2040-Zero with RP2040"}, "Waveshare", True),
        ({"name": "circuitpython", "version": (9, 2, 1)}, "CircuitPython 9.2.1", False),
    ],
)
def test_another_interpreter_is_replaced_only_on_a_yes(
    tmp_path, payload, identity, named, restored
):
    board = PretendBoard(tmp_path / "old", **identity)
    (board.root / "data").mkdir()
    (board.root / "data" / "it's.bin").write_bytes(bytes(range(256)))
    bus = PretendUsb(tmp_path, a=board)
    questions = []
    for user in (User(), User(confirm=questions.append)):
        with pytest.raises(StapesError, match=r"--yes|nothing was changed"):
            flash(payload, user=user, usb=bus)
    assert named in questions[0]
    assert not board.in_boot_loader

    flash(payload, user=User(confirm=lambda question: True), usb=bus)
    assert is_flashed(bus.boards["a"], payload)
    assert (bus.boards["a"].root / "data" / "it's.bin").exists() == restored
    (copy,) = tmp_path.glob("backups/*/data/it's.bin")
    assert copy.read_bytes() == bytes(range(256))


def test_only_picos_are_found_among_serial_ports(monkeypatch):
    ids = {"COM1": (None, None), "COM4": (0x2E8A, 5), "COM5": (0x2E8A, 12), "COM7": (0x2341, 67)}
    ports = [SimpleNamespace(device=name, vid=vid, pid=pid) for name, (vid, pid) in ids.items()]
    monkeypatch.setattr(usb.list_ports, "comports", lambda: ports)
    assert usb.Usb().ports() == ["COM4"]


@pytest.fixture
def site(tmp_path, monkeypatch):
    """Stands in for micropython.org. It serves each of `files` once, and is then out of reach."""
    monkeypatch.setenv("STAPES_CACHE", str(tmp_path))
    entry = ("good.uf2", hashlib.sha256(b"good").hexdigest())
    monkeypatch.setitem(interpreter.IMAGES, ("RPI_PICO", interpreter.PINNED), entry)
    site = SimpleNamespace(files=[], context=None)

    def urlopen(url, timeout, context):
        site.context = context
        if not site.files:
            raise OSError("no network")
        return io.BytesIO(site.files.pop(0))

    monkeypatch.setattr("urllib.request.urlopen", urlopen)
    return site


def test_micropython_is_used_and_kept_only_with_the_right_checksum(tmp_path, site):
    site.files += [b"go", b"good"]
    with pytest.raises(StapesError, match="fails its checksum"):
        interpreter.stock_image(MODELS["pico"])
    assert not (tmp_path / "good.uf2").exists()
    assert interpreter.stock_image(MODELS["pico"]) == b"good"
    assert interpreter.stock_image(MODELS["pico"]) == b"good"


@pytest.mark.parametrize("damaged", [b"", b"go", b"gold"])
def test_a_damaged_micropython_in_the_cache_is_downloaded_again(tmp_path, site, damaged):
    (tmp_path / "good.uf2").write_bytes(damaged)
    site.files.append(b"good")
    assert interpreter.stock_image(MODELS["pico"]) == b"good"
    assert (tmp_path / "good.uf2").read_bytes() == b"good"


def test_a_damaged_micropython_gives_no_image_without_a_network(tmp_path, site, capsys):
    (tmp_path / "good.uf2").write_bytes(b"go")
    image = tmp_path / "lamp.uf2"
    assert main(["flash", "commands", "--board", "pico-inmp441", "--uf2", str(image)]) == 1
    assert "damaged good.uf2" in " ".join(capsys.readouterr().err.split())
    assert not image.exists()


def test_a_download_is_verified_with_the_systems_certificates(site):
    site.files.append(b"good")
    interpreter.stock_image(MODELS["pico"])
    assert isinstance(site.context, truststore.SSLContext)
    assert (site.context.verify_mode, site.context.check_hostname) == (ssl.CERT_REQUIRED, True)


def test_a_pico_2s_image_keeps_the_stock_preamble_and_has_the_arm_family(small, monkeypatch):
    preamble = bytearray(uf2.encode({0x10FFFF00: bytes(256)})[-512:])
    preamble[28:32] = struct.pack("<I", 0xE48BFF57)
    stock = bytes(preamble) + uf2.encode({0x10000000: b"m" * 256}, MODELS["pico-2"].processor)
    monkeypatch.setattr(uf2, "stock_image", lambda model, release: stock)
    image = uf2.whole_board(Payload(small, load_profile("pico-2-inmp441")))
    assert image.startswith(preamble)
    assert {image[at + 28 : at + 32].hex() for at in range(512, len(image), 512)} == {"59ff8be4"}
    pages = uf2.decode(image)
    assert pages[0x100C0000] == small.image[:256] and max(pages) < 0x10400000
    assert b"littlefs" in pages[0x10100000]


def test_a_uf2_has_whole_numbered_sectors_for_the_rp2040():
    pages = {0x10000100: b"a" * 256, 0x10005F00: b"b" * 256}
    image = uf2.encode(pages)
    headers = [struct.unpack_from("<8I", image, at) for at in range(0, len(image), 512)]
    assert [header[5:] for header in headers] == [(n, 32, 0xE48BFF56) for n in range(32)]
    assert {at: page for at, page in uf2.decode(image).items() if page != b"\xff" * 256} == pages
