"""A peer's server: installed in an environment of its own under $PEERS, and run on loopback."""

import os
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from tests.servers import free_port
from tests.web import Browser, Refused

PASSWORD = "only-for-this-benchmark-1"
START_LIMIT = 600


class Rival:
    venv = distribution = ""

    def __init__(self, folder):
        self.folder, self.port, self.process = folder, free_port(), None
        self.url = f"http://127.0.0.1:{self.port}"
        self.root = Path(os.environ.get("PEERS", "peers"), self.venv).resolve()
        installed = next(self.root.glob(f"lib/*/site-packages/{self.distribution}-*.dist-info"), None)
        if installed is None:
            raise SystemExit(f"Install {self.distribution} into {self.root}, or set PEERS to the folder above it.")
        self.version = installed.stem.rpartition("-")[2]

    @property
    def pid(self):
        return self.process.pid

    def launch(self, program, *args, env, page):
        """Starts the server, with none of our environment, and waits until it serves `page`."""
        log = self.folder / "server.log"
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                [self.root / "bin" / program, *map(str, args)],
                env={"PATH": os.defpath, "HOME": str(self.folder), "LANG": "C.UTF-8", **env},
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        deadline = time.monotonic() + START_LIMIT
        while time.monotonic() < deadline and self.process.poll() is None:
            with suppress(ConnectionError, Refused):
                return Browser(self.url).get(page)
            time.sleep(0.02)
        raise SystemExit(f"{program} did not start:\n{log.read_text(errors='replace')[-2000:]}")

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()


def record_of(item):
    """An item as the peers take it: one record, with the model's answer in it."""
    said = {f"model_{name}": item[name] for name in ("value", "confidence", "rationale")}
    return {"id": item["id"], "text": item["text"], "gold": item["gold"], **said}
