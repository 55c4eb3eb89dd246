"""The stock MicroPython images, which are pinned, checksummed, and cached after download."""

import hashlib
import http.client
import ssl
import urllib.request
from contextlib import suppress

from stapes.board.parts import Model
from stapes.errors import StapesError
from stapes.paths import cache_folder
from stapes.storage import write_whole

PINNED = "1.28"
# The size of that release's image on a Pico, and the RAM that it uses apart from its heap.
FLASH_BYTES, RAM_BYTES = 338_192, 24_640
# The range of supported releases. The firmware relies on undocumented flash writes, which the
# source of these releases allows.
OLDEST, NEWEST = (1, 25), (1, 29)

_SITE = "https://micropython.org/resources/firmware/"
_MAX_BYTES = 8 * 2**20
IMAGES = {
    ("RPI_PICO", "1.28"): (
        "RPI_PICO-20260406-v1.28.0.uf2",
        "00aedb8431ebea83b470ef909509f16432c5b1b43e8f6eaf015f6f9560bc8152",
    ),
    ("RPI_PICO", "1.25"): (
        "RPI_PICO-20250415-v1.25.0.uf2",
        "e0c40eacf1afc550a6add74888c48bb981b28788a6d75a62a0e2444e997b9864",
    ),
    ("RPI_PICO_W", "1.28"): (
        "RPI_PICO_W-20260406-v1.28.0.uf2",
        "a0210c9c8a085391cb66f530c298a5a4fb804a9d072289254c24df5fdf210f7a",
    ),
    ("RPI_PICO2", "1.28"): (
        "RPI_PICO2-20260406-v1.28.0.uf2",
        "e65ad62ae886a4f56da8ef2c07904fe504b92de69e5ae6489acf881bcf30b6ae",
    ),
    ("RPI_PICO2_W", "1.28"): (
        "RPI_PICO2_W-20260406-v1.28.0.uf2",
        "686f0d0bd427ca68d149016808f95765df7921c5845d22ff8ebaec287300fce4",
    ),
}


def is_downloaded(model: Model, release: str = PINNED) -> bool:
    return (cache_folder() / IMAGES[model.build, release][0]).exists()


def stock_image(model: Model, release: str = PINNED) -> bytes:
    """Return MicroPython's UF2 image, from the cache folder or else from micropython.org.

    A cached copy that is truncated or otherwise damaged is downloaded again.
    """
    if (model.build, release) not in IMAGES:
        known = ", ".join(known for build, known in IMAGES if build == model.build)
        raise StapesError(f"Stapes has no MicroPython {release} for a {model.title}: use {known}")
    name, checksum = IMAGES[model.build, release]
    path = cache_folder() / name
    with suppress(OSError):
        if _sha256(image := path.read_bytes()) == checksum:
            return image
    try:
        image = _download(_SITE + name)
    except (OSError, http.client.HTTPException) as error:
        damage = f", in place of the damaged {name} there" if path.exists() else ""
        raise StapesError(
            f"cannot get MicroPython ({error}): download {_SITE}{name} into {path.parent}{damage}"
        ) from error
    if _sha256(image) != checksum:
        raise StapesError(
            f"the download of {_SITE}{name} fails its checksum, and was not used: try again"
        )
    write_whole(path, image)
    return image


def _sha256(image: bytes) -> str:
    return hashlib.sha256(image).hexdigest()


def _download(url: str) -> bytes:
    import truststore  # It loads the system's security libraries, which only a download needs.

    # The system's certificates are used, because python.org's builds for macOS come with none.
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    with urllib.request.urlopen(url, timeout=30, context=context) as response:
        return response.read(_MAX_BYTES)
