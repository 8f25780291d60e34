"""A block of each type, for the tests that hold for all of them. Each fact is a word that starts with FACT."""

from django.template import engines

from annolect.evidence import facts_of_line


def neighbour(name, rank):
    return {"name": f"FACT{name}", "value": "1", "rank": rank, "distance": rank + 50, "shared": f"FACT{name}group"}


BLOCKS = {
    "text": {
        "type": "text",
        "title": "FACTsource",
        "text": "# FACThead\n\n😀 FACTone is **FACTbold**. FACTtwo has $x$.",
    },
    "table": {
        "type": "table",
        "title": "FACTscores",
        "rows": [{"FACTteam": "FACTa", "FACTgoals": 701}, {"FACTteam": "FACTb", "FACTlate": ["FACTc"]}],
    },
    "data": {
        "type": "data",
        "title": "FACTmatch",
        "data": {
            "FACTteams": {"home": {"name": "FACThome", "id": 702}, "a/b~": "FACTodd"},
            "events": [{"FACTtime": {"FACTat": 703}, "who": ["FACTx"]}, {"FACTtime": {"FACTat": 704}, "who": None}],
            "mixed": ["FACTfirst", {"FACTkey": [[705], [], {}]}],
        },
    },
    "chat": {
        "type": "chat",
        "title": "FACTtalk",
        "messages": [{"role": "user", "content": "FACTask. FACTmore?"}, {"role": "assistant", "content": "`FACTcode`"}],
    },
    "typology": {
        "type": "typology",
        "title": "FACTkin",
        "language": {"name": "FACTlanguage", "lineage": ["FACTlineage"]},
        "feature": {"name": "FACTfeature", "values": {"0": "No", "1": "Yes"}},
        "anchors": [{"feature": "x", "name": "FACTanchor", "value": "1", "counts": {"0": 706, "1": 707}}],
        "family": [neighbour("relative", 711), neighbour("cousin", 712)],
        "area": [neighbour("nearby", 713)],
        "nearest": {"area": [{**neighbour("pooled", 714), "value": "0"}]},
        "notes": {"family": "FACTnote"},
    },
}


def line(*blocks, **fields):
    return {"id": "a", "question": "Is it so?", "options": ["0", "1"], "evidence": list(blocks), **fields}


def page_of(item, configuration="all"):
    template = engines["jinja2"].from_string('{% from "work/evidence.html" import item_facts %}{{ item_facts(facts) }}')
    return template.render({"facts": facts_of_line(item, configuration)})
