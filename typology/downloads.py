"""Fetches the released WALS benchmark once, pinned by commit and checksum."""

import hashlib
import urllib.request
from collections.abc import Callable, Mapping
from http.client import HTTPException
from pathlib import Path

from annolect.errors import UserError
from annolect.files import whole_file

MAX_BYTES = 20 * 2**20
TIMEOUT_SECONDS = 30
_GITHUB = "https://raw.githubusercontent.com"
_RELEASE = f"{_GITHUB}/Oranzna/metalinguistic_benchmark/8250ed8aed2590852094e4dfe6f6fc16c21963dc"
PINNED = {
    f"{_RELEASE}/train.jsonl": "899faf495ac86fbf39bd3de799282dd2a0f69728c216b61b3754084fd5e9b749",
    f"{_RELEASE}/validation.jsonl": "fe94b998f56d26c614e227f8a2424b72967b95c72de81efc0eafd5d726774643",
    f"{_RELEASE}/test.jsonl": "2adb4f34621ac175558461b34e94c29badd86c926457d870d1883049e76185a3",
    f"{_GITHUB}/cldf-datasets/wals/3a9efd69074e1ced1da69e31b9aebfd55006eb70/cldf/languages.csv": (
        "f802b0993bb0769a877e307e14bdb9ae471f06806a96e292e6ad6aec351b3060"
    ),
    f"{_GITHUB}/hamid-amir/data_lang2vec/7feb3a818eb4adb79fe158b0becc77a2063bf8a2/data/lang2tax.txt.codes": (
        "77151f0649ac0bace43bc93f47b44151b2e45c6e6bae7f2555110b6df6a49e5f"
    ),
}


def download(folder: Path, pinned: Mapping[str, str], progress: Callable[[int, int], None] | None = None) -> Path:
    """Fetches each address whose file is not yet in the folder with the right SHA-256."""
    folder.mkdir(parents=True, exist_ok=True)
    for done, (url, checksum) in enumerate(pinned.items(), 1):
        file = folder / url.rpartition("/")[2]
        if not file.is_file() or hashlib.sha256(file.read_bytes()).hexdigest() != checksum:
            with whole_file(file) as stream:
                stream.write(_fetch(url, checksum, folder))
        if progress:
            progress(done, len(pinned))
    return folder


def _fetch(url: str, checksum: str, folder: Path) -> bytes:
    try:
        with urllib.request.urlopen(url, timeout=TIMEOUT_SECONDS) as response:
            content = response.read(MAX_BYTES)
    except (OSError, HTTPException) as error:
        raise UserError(f"Cannot download {url} ({error}). Fetch it by other means and put it in {folder}.") from None
    if hashlib.sha256(content).hexdigest() != checksum:
        raise UserError(f"{url} does not have the pinned checksum, so it was not kept.")
    return content
