"""A knowledge base as bytes, to keep in a database. JSON and raw numbers only: nothing in it can run."""

import zlib

import numpy as np
import orjson

from typology.knowledge_base import Feature, KnowledgeBase, Language


def pack(kb: KnowledgeBase) -> bytes:
    head = orjson.dumps([kb.name, kb.version, kb.languages, kb.features])
    return zlib.compress(head + b"\n" + kb.matrix.astype(np.int8).tobytes())


def unpack(packed: bytes) -> KnowledgeBase:
    head, _, cells = zlib.decompress(packed).partition(b"\n")
    name, version, languages, features = orjson.loads(head)
    return KnowledgeBase(
        name,
        version,
        tuple(Language(**fields | {"lineage": tuple(fields["lineage"])}) for fields in languages),
        tuple(Feature(**fields | {"values": tuple(fields["values"])}) for fields in features),
        np.frombuffer(cells, dtype=np.int8).reshape(len(languages), len(features)),
    )
