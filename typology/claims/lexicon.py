"""The words that the checker knows. Each phrase carries tags, and the grammar looks at tags only."""

import re
from collections import defaultdict
from itertools import product
from typing import Any

Tags = dict[str, Any]
NEIGHBOURS = "neighbours"  # a block tag: neighbours of a kind not stated

# Phrases are separated by commas, and "lean(|s|ed)" stands for its three forms.
ENTRIES: list[tuple[Tags, str]] = [
    # Where clauses end, and how the next one is joined on
    ({"joint": "stop"}, ". , ! , ? , \n"),
    ({"joint": "pause"}, "; , :, —, –, because, since, meanwhile, moreover, furthermore, additionally, in addition"),
    ({"joint": "contrast"}, "but, yet, whereas, vs, vs., versus, by contrast, in contrast, conversely, nevertheless, "
     "nonetheless, on the other hand, even so"),
    ({"joint": "concession"}, "although, though, even though, even if, while, whilst, admittedly"),
    ({"joint": "aside"}, "despite, in spite of, unlike, given, based on, due to, owing to, because of, contrary to, "
     "in contrast (to|with), compared (to|with), regardless of, notwithstanding, following"),
    ({"joint": "aside", "outweighs": True},
     "(outweigh|override|overrid|offset|trump|overrul|overrule|outvote)(|s|ed|ing|den)(| by)"),
    ({"joint": "so"}, "so, therefore, thus, hence, consequently, accordingly, as a result, on balance, "
     "in (conclusion|summary|sum|short)"),
    ({"joint": "and"}, "and, or, &, plus, as well as, along with, together with, alongside, combined with"),
    ({"joint": "nor"}, "nor"),
    ({"joint": "example"}, "including, such as, like, notably, namely, especially, particularly, e.g., "
     "for (example|instance), among them"),
    ({"joint": "except"}, "except(| for), (apart|aside) from, other than, excluding, with the exception of, barring, "
     "(with|but for) (one|a single|two) exception(|s), save for, "
     "(everything|everyone|nothing|none|every language) but"),
    ({"joint": "comma"}, "i.e."),
    ({"joint": "open"}, "["),
    ({"joint": "close"}, "]"),
    # What is spoken of
    ({"block": "family"}, "famil(y|ial), phylo(|genetic|genetically|geny), genealog(y|ical|ically), "
     "genetic(|ally), lineage, tree, branch, subgroup, clade"),
    ({"block": "family", "cited": True}, "related, sister, sibling"),
    ({"block": "family", "cited": True, "noun": "one"}, "relative, cousin, kin"),
    ({"block": "family", "cited": True, "noun": "many"}, "relatives, sisters, siblings, cousins, relations"),
    ({"block": "family", "cited": True, "place": 1}, "most closely related"),
    ({"block": "area"}, "area(|l|lly), geo(|graphy), geographic(|al|ally), region(|al|ally), spatial(|ly), "
     "local(|ly), contact, vicinity, (by|in) (distance|location), on the map, physically"),
    ({"block": "area", "place": 1}, "(spoken|located) (closest|nearest)"),
    ({"block": "area", "cited": True}, "nearby, neighbo(|u)ring, surrounding, adjacent, proximate, close by, "
     "spoken (around|near)"),
    ({"block": "anchors", "cited": True}, "correlated, correlational"),
    ({"block": "anchors", "cited": True, "noun": "one"}, "anchor(| feature), correlate, "
     "(correlated|observed|associated|related|predictive) (feature|clue|trait)"),
    ({"block": "anchors", "cited": True, "noun": "many"}, "anchor(s| features), correlates, feature correlations, "
     "(correlated|observed|associated|related|predictive) (features|clues|traits)"),
    # Here "general" is no hedge: it stands for the anchors' counts over the knowledge base.
    ({"block": "anchors", "cited": True, "noun": "many"},
     "general anchor feature trends(| across the knowledge base), "
     "general (distribution of|trends for|knowledge base trends for|cross linguistic trends for) "
     "(|the )(|observed )anchor features(| across the knowledge base)"),
    ({"block": NEIGHBOURS, "cited": True, "noun": "one"}, "neighbo(|u)r"),
    ({"block": NEIGHBOURS, "cited": True, "noun": "many"}, "neighbo(|u)r(s|hood)"),
    ({"noun": "one"}, "language, member, variety, clue, case, example"),
    ({"noun": "many"}, "languages, members, varieties, ones, clues, cases"),
    ({"noun": "mass", "cited": True}, "evidence, information, data, signal(|s), statistics, block, side, pool, sample"),
    ({"noun": "mass", "cited": True, "vote": True}, "vote(|s), tall(y|ies), count(|s)"),
    ({"noun": "sources", "cited": True}, "blocks, sources, groups, sets, pools, "
     "(lines|kinds|types|strands) of evidence"),
    ({"noun": "sources", "both": True}, "(each|both) (|neighbor |neighbour )(list|block|group|set|source|pool)(|s)"),
    ({"noun": "sources", "amount": "all"}, "all (|the |of the |available |the available )evidence, "
     "every piece of evidence"),
    ({"place": 1}, "nearest, closest, most proximate"),
    ({"place": 2}, "second (nearest|closest), 2nd (nearest|closest)"),
    ({"place": 3}, "third (nearest|closest), 3rd (nearest|closest)"),
    ({"place": -1}, "f(a|u)rthest, most (distant|remote)"),
    ({"place": 1, "strongest": True}, "strongest, top, top ranked, highest ranked, most (strongly|highly|predictive)"),
    ({"closer": True}, "closer, nearer, immediate"),
    ({"closer": False, "than": True, "hedge": "subset"}, "f(a|u)rther(| away| off) than, more distant than"),
    ({"closer": True, "block": "family"}, "more closely related"),
    ({"odd": True}, "(lone|sole|only|one|single) (exception|holdout|outlier|dissenter), odd one out, "
     "the exception (is|being)"),
    ({"it": True}, "it, (the|this|that) (target |)(feature|trait|property|sound|segment|phoneme|construction), "
     "(the|this|that|such a) (distinction|contrast|marker|marking|order|ordering), "
     "target feature, feature, trait"),
    ({"target": True}, "(the|this) (target language|target), this language, the language"),
    ({"they": True}, "they, them, whom"),
    ({"which": True}, "which, who, that"),
    # How many
    ({"amount": "all"}, "all, every, every (single|one), each, unanimous(|ly), unanimity, uniform(|ly), "
     "without exception, universal(|ly), exclusively, entirely, across the board, throughout"),
    ({"amount": "nearly all"},
     "(almost|nearly|virtually|near|practically|close to) (all|every|unanimous|unanimously|uniformly)"),
    ({"amount": "all but"}, "all (but|except|bar|save)"),
    ({"amount": "most"}, "most(|ly), (|small |large )majority, mainly, largely, predominant(|ly), overwhelming(|ly), "
     "the bulk, "
     "for the most part, more often than not, more"),
    ({"amount": "most", "each": True}, "majorities"),
    ({"amount": "lean"}, "plurality, consensus, consistently, dominant, prevailing, prevalent, modal, "
     "(most|more) (common|frequent|often|commonly|frequently), commonest, the (norm|rule)"),
    ({"amount": "lean", "verb": "lean"}, "(pre|)dominate(|s), prevail(|s), win(|s), lead(|s)"),
    ({"amount": "lean", "than": True}, "outnumber(|s|ing)"),
    ({"amount": "common"}, "common, widespread, frequent"),
    ({"amount": "few"}, "few(|er), minority, rare(|ly), uncommon, (hardly|scarcely) any, almost (no|none), "
     "(less|least) (common|frequent), (only|just) a (few|handful), the exception"),
    ({"amount": "few", "verb": "lean"}, "lose(|s), trail(|s)"),
    ({"amount": "some"}, "some, several, a (few|couple|handful|number), many, multiple, any, another, sometimes"),
    ({"amount": "none"}, "none, not (one|a single), neither"),
    ({"amount": "tie"}, "tie(|d), evenly, equally, an even, deadlocked, no majority, down the middle, "
     "fifty fifty, 50 (-|–|/) 50, dead heat, toss up"),
    ({"mixed": True}, "balanced, no clear (majority|winner), (almost|nearly|roughly|fairly) (evenly|even|tied)"),
    ({"mixed": True}, "split(|s), mixed, divide(|d|s), var(y|ies|ied), among themselves"),
    ({"each": True}, "both, alike, individually, respectively"),
    ({"pooled": True}, "together, combined, pooled, overall, in total, across, jointly"),
    ({"only": True}, "only, just, sole, lone, single, alone"),
    ({"bound": "about"}, "about, around, roughly, approximately, approx., nearly, almost, ~, ≈"),
    ({"bound": "at least"}, "at least, no fewer than, ≥"),
    ({"bound": "at most"}, "at most, up to, within, no more than, ≤"),
    ({"bound": "above"}, "more than, above, >"),
    ({"bound": "above", "than": True}, "over"),
    ({"bound": "below"}, "(fewer|less) than, under, below, <"),
    ({"or": "at least"}, "or more"),
    ({"or": "at most"}, "or (fewer|less)"),
    ({"measure": ("%", 50)}, "half"),
    ({"measure": ("%", 67), "bound": "about"}, "two thirds"),
    ({"measure": ("%", 75), "bound": "about"}, "three quarters"),
    ({"unit": "km"}, "km, kilomet(re|er)(|s)"),
    ({"unit": "steps"}, "step(|s), edges, nodes"),
    ({"unit": "%"}, "%, percent, per cent"),
    ({"unit": "other"}, "mile(|s), mi, vowels, consonants, genders, times"),
    ({"scale": "rank"}, "rank(|s|ed), #"),
    ({"scale": "strength"}, "r, v, phi, φ, correlation, strength"),
    # What is said of it
    ({"verb": "have"}, "ha(ve|s|d|ving), (possess|show|exhibit|display|attest|report|record|retain|contain|employ|"
     "mark|list)(s|es|ing), possess, show, exhibit, display, attest, report, retain, contain, employ, "
     "(use|share|take|give)(|s), using, sharing, carr(y|ies), features, "
     "(allow|permit|keep|maintain|contrast|put)(|s|ing), (distinguish|express)(|es|ing), mark, "
     "(|has |have |'s )got, (encode|place|preserve|require|include)(|s)"),
    ({"verb": "lack"}, "lack(|s|ed|ing), without, do(|es) without, (avoid|disallow|forbid|prohibit|ban)(|s), "
     "(has|have) lost, go(|es) without"),
    ({"verb": "be"}, "is, are, was, were, be, being, lie(|s), sit(|s), remain(|s), =, coded, marked, valued"),
    ({"verb": "do"}, "do, does, did"),
    ({"verb": "lean"}, "(support|favor|favour|suggest|lean|point|back|tilt|skew|push|pull|align|prefer|predict)"
     "(|s|es|ed|ing), indicat(e|es|ed|ing), impl(y|ies|ying), say(|s), vot(ed|ing), argue(|s), "
     "in favo(|u)r of, toward(|s), →, consistent with, in line with, associated with, go(|es), converge(|s), "
     "reinforce(|s), corroborate(|s), confirm(|s), match(|es), hint(|s), tip(|s), supportive, "
     "break(|s|ing) the tie, preference, agreement on"),
    ({"verb": "lean", "not": True}, "against, (oppose|reject|contradict|disfavor|disfavour)(|s), rule(|s) out, "
     "away from, (inconsistent|at odds) with"),
    ({"not": True}, "not, never, cannot, can't, won't, wouldn't, fail(|s) to, hardly, scarcely, far from, "
     "anything but"),
    ({"not": True, "denial": True}, "it (is not|isn't) (true|the case) that, it is false that"),
    ({"verb": "do", "not": True}, "don't, doesn't, didn't, neither (do|does)"),
    ({"verb": "be", "not": True}, "isn't, aren't, wasn't, weren't"),
    ({"presence": True}, "present, presence, attested, found, (shared|exhibited) (by|among), "
     "occur(|s), appear(|s) in, (show|turn)(|s) up"),
    ({"presence": False}, "absent, absence, unattested, lacking (in|from|among), missing from"),
    ({"polar": True}, "yes(|es), positive(|s)"),
    ({"polar": False}, "no(|es), negative(|s)"),
    ({"echo": True}, "(as|so) (do|does|is|are), too, likewise, follow(|s) suit, the same(| way| value| pattern)"),
    ({"echo": True, "agree": True}, "agree(|s|ing), concur(|s), in (|full |complete )agreement"),
    ({"echo": True, "agree": True, "amount": "all"}, "agree with (each other|one another)"),
    ({"agree": True}, "the same way"),
    ({"echo": False, "agree": False}, "disagree(|s), conflict(|s), differ(|s), diverge(|s), dissent(|s), "
     "the (opposite|other way), opposite (directions|ways)"),
    ({"agree": True}, "(consistent|in line) with, align(|s|ed|ing), match(|es), reinforce(|s), "
     "corroborate(|s), confirm(|s)"),
    ({"agree": False}, "(inconsistent|at odds) with, contradict(|s), oppose(|s), conflicting"),
    ({"with": True}, "with, whose"),
    ({"than": True}, "than, rather than, instead of, as opposed to"),
    ({"shown": True}, "available, shown, listed, provided, given here, known, recorded, observed, there"),
    ({"missing": True}, "unknown, missing, unavailable, unrecorded, empty, (lack|absence) of (any|direct), "
     "(evidence|data|block) (is|are) (absent|lacking)"),
    # Conclusions
    ({"conclude": "firm"}, "(i|we)(| would), my, (|final )answer(|ed|ing), expect, guess, cho(o|)se, pick(|ed), "
     "going with, prediction, conclude, conclusion, "
     "verdict, best (guess|estimate|choice)"),
    ({"answer": True}, "(this|that|the|my) (prediction|choice|answer|conclusion|decision), the predicted value"),
    ({"conclude": "firm"}, "(this|that|the|my) (prediction|choice|answer|conclusion|decision), the predicted value"),
    ({"conclude": "likely"}, "(|most |more )(likely|probable|plausible), probably, presumably, should, expected, "
     "predicted, inferred, chosen, selected, safer"),
    ({"conclude": "likely", "not": True}, "unlikely, improbable, less likely"),
    ({"unknown": True}, "relative (clause|pronoun|marker|order|position)(|s), local case(|s), (present|past) tense"),
    # Words that change a claim in ways that the grammar cannot follow
    ({"hedge": "doubt"}, "whether, would, could, might, may, beyond, non, unrelated, next, similar, "
     "each other, one another"),
    ({"hedge": "subset"}, "other(|s), remaining, rest, further, farther, otherwise, distant(|ly), remote, outside, "
     "weak(|er), little, limited, partial(|ly), partly, western, eastern, northern, southern, dissenting, contrary, "
     "opposing, latter, former"),
    ({"hedge": "habit"}, "typical(|ly), general(|ly), usually, often, commonly, frequently, tend(|s), known (to|for), "
     "worldwide, globally, cross linguistically"),
    ({"elsewhere": True}, "(whole|entire|full) (knowledge base|database|dataset), if, unless"),
    ({}, "the, a, an, its, their, this, these, those, such, 's, ', \", of, out of, in, among(|st), for, to, on, at, "
     "by, from, as, between, per, value(|s), label, also, still, however, even, here, now, clear(|ly), strong(|ly), "
     "slight(|ly), weakly, narrow(|ly), heavily, firmly, decisively, solid(|ly), very, quite, fully, exactly, "
     "indeed, itself, themselves, close(|ly), away, located, spoken, distance, margin, total, sampled, selected ones, "
     "mak(e|es|ing), documented, directly, not only, relative to, instead, then, will, "
     "for (its|their) part, mere(|ly), off, surely, list, well, "
     "okay, ok, either, actually, really, (almost |)certainly, definitely, think, believe, see, note, 'd, 'll, 'm, "
     "as well, best, complete(|ly), whole, total(|ly), broad(|ly), modest(|ly), slim, vast, "
     "robust, firm, decisive, notable, cautiously, tentatively, confidently, safely, again, similarly, plainly, "
     "(provide|offer|lend|come|get|receive|form|yield)(|s), out, up, wise, balance, picture, pattern(|s), trend(|s), "
     "the number of, tendency, cue(|s), weight, result(|s), entr(y|ies), option, right, "
     "seem(|s), appear(|s), s, /, -, ‑"),
]  # fmt: skip
NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")


def _forms(pattern: str) -> list[str]:
    parts = [part.split("|") for part in re.split(r"[()]", pattern)]
    return ["".join(choice) for choice in product(*parts)]


def _phrases() -> dict[tuple[str, ...], Tags]:
    table: dict[tuple[str, ...], Tags] = defaultdict(dict)
    for tags, patterns in ENTRIES:
        for pattern in patterns.split(", "):
            for form in _forms(pattern):
                table[tuple(form.strip(" ").split(" "))].update(tags)
    table |= {(word,): {"number": number} for number, word in enumerate(NUMBERS)}
    # These three are the syntax of the entries above.
    return dict(table) | {(",",): {"joint": "comma"}, ("(",): {"joint": "open"}, (")",): {"joint": "close"}}


PHRASES = _phrases()
