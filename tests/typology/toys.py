"""Small knowledge bases and CLDF datasets for tests."""

import functools
import threading
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

from typology.knowledge_base import BINARY, Feature, KnowledgeBase, Language

LINEAGES = [("North",), ("North", "Inner"), ("North", "Inner", "Deep"), ("South",), ("South", "Inner"), ()]


def random_kb(seed, languages=40, features=8, missing=0.3):
    """Features of 2 to 4 values that are correlated through a hidden trait; some isolates; some with no place."""
    rng = np.random.default_rng(seed)
    sizes = rng.choice([2, 2, 3, 4], features)
    trait = rng.random((languages, 1))
    matrix = (np.clip(trait + rng.normal(0, 0.25, (languages, features)), 0, 0.999) * sizes).astype(np.int8)
    matrix[rng.random(matrix.shape) < missing] = -1
    people = []
    for row in range(languages):
        lineage = LINEAGES[rng.integers(len(LINEAGES))]
        lat, lon = (None, None) if rng.random() < 0.1 else (float(rng.uniform(-60, 60)), float(rng.uniform(-180, 180)))
        people.append(Language(f"l{row}", f"Lang {row}", lineage=lineage, isolate=not lineage, lat=lat, lon=lon))
    columns = [
        Feature(f"f{column}", f"Feature {column}", "AB"[column % 2], BINARY if size == 2 else tuple("wxyz"[:size]))
        for column, size in enumerate(sizes)
    ]
    return KnowledgeBase("Toy", "1", tuple(people), tuple(columns), matrix)


def changed(kb, cells, seed):
    """The knowledge base with another value in each of the known cells."""
    sizes = np.array([len(feature.values) for feature in kb.features])[cells[:, 1]]
    matrix = kb.matrix.copy()
    steps = np.random.default_rng(seed).integers(1, sizes)
    matrix[cells[:, 0], cells[:, 1]] = (matrix[cells[:, 0], cells[:, 1]] + steps) % sizes
    return KnowledgeBase(kb.name, kb.version, kb.languages, kb.features, matrix)


def write_files(folder, **texts):
    """`values="..."` becomes values.csv."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in texts.items():
        (folder / f"{name}.csv").write_text(content, encoding="utf-8")
    return folder


def write_dataset(folder, languages=12, features=4):
    """A dataset without metadata in which every cell is known."""
    orders = ("SOV", "SVO", "VSO")
    values = [
        f"l{row},p{column},{orders[(row // 2 + column) % 3]}" for row in range(languages) for column in range(features)
    ]
    rows = [f"l{row},Lang {row},Family {row % 2},{row},{2 * row}" for row in range(languages)]
    return write_files(
        folder,
        values="\n".join(["Language_ID,Parameter_ID,Value", *values]),
        languages="\n".join(["ID,Name,Family,Latitude,Longitude", *rows]),
        parameters="\n".join(["ID,Name,Area", *(f"p{n},Order {n},Area {n % 2}" for n in range(features))]),
    )


@contextmanager
def served(folder, monkeypatch):
    """The address of a web server on loopback that serves the folder."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
