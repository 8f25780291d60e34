import pytest

from tests.claims.example import EVIDENCE, MULTI, OPTIONS, ORDERS
from typology.claims import check
from typology.record import restrict
from typology.vote_baseline import predict

# Each line is a true rationale and a false one, written as "{true|false}". The answer given is 1.
PAIRS = """
Most phylogenetic neighbors support value {1|0}.
The majority of its relatives {have|lack} the feature.
The feature is {absent|present} in most nearby languages.
Geographic evidence leans towards {absence|presence}.
Most relatives {have|do not have} velar nasals.
Most nearby languages {don't have|have} it.
Most nearby languages have {no|a} voiced velar nasal.
Among the nearby languages, {0|1} is the majority value.
Value {1|0} dominates among relatives.
The family vote favours {Yes over No|No over Yes}.
{Few|Most} relatives lack it.
Only a minority of the {nearby|related} languages have it.
The area neighbours {do not support|support} 1.
The relatives argue {against|in favour of} 0.
{Not all|All} relatives have it.
{Almost all|All five} relatives are coded 1.
All but {one|two} of the relatives have it.
{Some|None} of the geographic neighbours have value 1.
{One|No} relative lacks the feature.
The relatives are {not unanimous|unanimous}.
{4|3} of 5 family neighbours have the value Yes.
{4/5|5/5} relatives have 1.
Four out of the {five|six} related languages have it.
{1|0} of 5 relatives has 0.
Only {1|2} relative has 0.
Of the five geographic neighbours, {two|three} have value 1.
Four relatives have it and {one does|two do} not.
Family: {4 yes, 1 no|3 yes, 2 no}.
Area tally: Yes: {2|4}, No: 3.
The family vote is {four to one|three to two} in favour of 1.
The area is split {3-2|4-1}.
The area votes 3–2 for {0|1}.
Nearby languages are {split|evenly split}.
Relatives favour 1 ({4|3} of 5).
Most relatives ({4|3}/5) have it.
{80|60}% of the relatives have it.
At least {three|five} relatives have 1.
{More|Less} than half of the relatives have it.
{Six|Eight} of the ten neighbours have 1.
{Six|Eight} of the ten relatives and nearby languages have 1.
Relatives favour 1. {Four|Two} have value 1.
{The family and the anchors|Both the family and the area} support 1.
{Family and anchor|Both phylogenetic and geographic} evidence favours 1.
Family and area {disagree|agree}.
Relatives favour 1, as do the {anchors|nearby languages}.
Relatives favour 1, but the {area disagrees|anchors disagree}.
Value 1 is supported by most relatives and the {anchors|nearby languages}.
{Two of three anchors|All three sources} point to 1.
General anchor feature trends across the knowledge base lean toward {1|0}.
The general distribution of anchor features favours {1|0}.
The closest relative {has|lacks} it.
Closest geographic neighbor Kwangali supports {0|1}
Closest phylogenetic neighbor {Tswana|Zulu} supports 1
The nearest relative, {Tswana|Even}, has value 1.
{Kwangali|Mbunda} is the geographically closest language.
Its most closely related language is {Tswana|Pedi}.
The nearest geographic neighbour is Kwangali, which {lacks|has} it.
The second closest relative is {Southern Sotho|Pedi}.
The {two|three} closest relatives all have 1.
The nearest geographic neighbour with value 1 is {Luvale|!Xóõ}.
The nearest area neighbour that has it is {140|35} km away.
Although most nearby languages lack it, the closest relative {has|lacks} it.
Although most {nearby|related} languages lack it, the closest relative has it.
Most relatives have it, but the nearest has {1|0}.
Despite the geographic evidence, most relatives have {1|0}.
Tswana and {Zulu|Pedi} both have value 1.
Tswana (1), Pedi ({0|1}) and Zulu (1).
Neither Kwangali nor {Mbunda|Luvale} has the feature.
Relatives such as Tswana and {Zulu|Pedi} have it.
Most relatives have it, including Tswana and {Zulu|Pedi}.
Most relatives have it, but {Pedi|Zulu} does not.
Unlike Pedi, Zulu {has|lacks} it.
Kwangali ({35|350} km) has 0.
Mbunda lies about {90|300} km away and lacks it.
!Xóõ, {1,450|450} km away, has it.
Basa supports {0|1}.
Even has value {1|0}.
{Kwangali is closer than Luvale|Luvale is closer than Kwangali}.
The phylogenetic neighbor {Zulu|Luvale} supports 1.
The phylogenetic neighbor {Zulu|Finnish} supports 1.
Pedi is the only relative {without|with} the feature.
Most anchors lean to {1|0}.
The strongest anchor, {Tone|Clicks}, points to Yes.
The anchor Clicks favours {0|1}.
P_TONE=1 suggests {1|0}.
Among languages with tone, {80|30} of 100 have the feature.
Lozi {has|lacks} tone.
Most relatives have it, so the answer is {1|0}.
Most relatives have it. Lozi therefore probably {has|lacks} the feature.
Most relatives have it. Prediction: {1|0}.
Most relatives have it. This suggests that the feature is {present|absent}.
4 out of 5 ({80|20}%) relatives have it.
{The family|All the evidence} points to 1.
Kwangali is {35|500} km distant.
The nearby languages are {divided|split 50-50}.
All relatives except {Pedi|Zulu} have it.
Apart from {Pedi|Zulu}, no relative lacks it.
All nearby languages lack it, except Luvale and {!Xóõ|Mbunda}.
With the exception of Pedi, which {lacks|has} the distinction, the relatives have it.
{Zulu|Pedi}, a relative, permits word-final nasals.
{Four|Two} of the five relatives distinguish nasals at the velum.
Nasals of this kind are found in {Zulu|Pedi}, but not in Kwangali or Mbunda.
Nasals are found in Zulu, but not in Kwangali or {Mbunda|Luvale}.
Kwangali (35 km) {has no|has a} ng-like nasal.
Most of the languages spoken around Lozi {lack|have} them.
Pedi doesn't have it, and neither does {Kwangali|Zulu}.
{Tswana|Zulu} is Lozi's nearest kin and it has the sound.
Tswana is Lozi's nearest kin and it {has|lacks} the sound.
{Zulu has one|Not a single neighbour, related or nearby, has it}.
Two anchors lean to 1, as does the majority {of relatives|in each neighbour list}.
{Pedi|Zulu} is the lone exception among the relatives.
The nearest neighbour is {35|500} km away.
Kwangali is the {nearest|farthest} of the geographic neighbours.
The anchors lean towards {having|lacking} the feature.
The velar nasal is missing from {pedi|zulu}.
{Tswana|Zulu} is more closely related to Lozi than Pedi is.
Most relatives have it, making {1|0} more likely.
Most nearby languages lack it, suggesting 0, but I predict {1|0}.
All relatives but {Pedi|Zulu} have it.
Among the relatives only {Pedi|Zulu} lacks it.
Most relatives have it, the exception being {Pedi|Zulu}.
Luvale has it, but it is {140|40} km away.
The family is {far from |}unanimous.
{Pedi is the only relative|Mbunda is the only nearby language} that doesn't have it.
{Two|Three} anchors are 0.
Among the relatives, {1|0} are 0.
The relatives vote {1 no to 4 yes|1 yes to 4 no}.
There is {1|0} related language with value 0.
Two anchors are 0 and {one is|three are} 1.
The click anchor leans {no|yes}.
The anchor Clicks has value 0 and supports {0|1}.
The geographic vote is {2 yes to 3 no|3 yes to 2 no}.
The relatives support 1 by {4 votes to 1|3 votes to 2}.
Relatives with value 1 outnumber those with value 0 by {4 to 1|3 to 2}.
The number of relatives with value 1 is {4|2}.
The feature is shared by {four|two} relatives.
{Three|Five} or more relatives have it.
{Three|One} or fewer nearby languages have it.
It is not true that {three|four} relatives have it.
It is not true that most {nearby|related} languages have it.
The feature is not found in {all|any} of the relatives.
Pedi lacks it, but {Zulu|Mbunda} does.
Not all relatives have it, although {Zulu|Pedi} does.
{Luvale is farther away than Mbunda|Mbunda is farther away than Luvale}.
Luvale has it and is closer than {!Xóõ|Mbunda}.
{Pedi is the only one of the relatives|Mbunda is the only one of the area neighbours} without it.
{Family and anchor|Family and area} majorities agree on 1.
Family and {anchor|geographic} evidence point the same way.
The geographic neighbours {do not agree|agree} with each other.
Most relatives have it, so I picked {yes|no}.
Most relatives have it. In conclusion, the feature is {present|absent}.
"""
MULTI_PAIRS = """
Most relatives have {SOV|SVO} order.
Three of five relatives are {SOV|SVO}.
Dani has {no dominant order|SVO}.
Most relatives are not {SVO|SOV}.
A small majority of relatives favour {SOV|SVO}.
The closest geographic neighbour has the value {“None”|“Small”}.
{The area is|The relatives are} evenly split.
The area is split 2-2 between None and Small, and {Gbe|Fur} is Small.
"""


def _sides(pairs):
    for line in pairs.strip().splitlines():
        before, _, rest = line.partition("{")
        choice, _, after = rest.partition("}")
        true, false = choice.split("|")
        yield before + true + after, "supported"
        yield before + false + after, "contradicted"


@pytest.mark.parametrize(("text", "verdict"), list(_sides(PAIRS)))
def test_true_claims_are_supported_and_false_ones_contradicted(text, verdict):
    assert check(text, EVIDENCE, "1", OPTIONS).verdict == verdict


@pytest.mark.parametrize(("text", "verdict"), list(_sides(MULTI_PAIRS)))
def test_values_are_read_by_name(text, verdict):
    assert check(text, MULTI, "SOV", ORDERS).verdict == verdict


@pytest.mark.parametrize(
    "text",
    [
        "",
        "This seems right.",
        "The answer is 1.",
        "Most relatives lack case marking.",
        "Most relatives lack clicks.",
        "Vowel harmony is absent in most relatives.",
        "If the relatives had 0, I would choose 0.",
        "The other relatives have 0.",
        "Bantu languages typically lack it.",
        "Weak prevalence prior favors 0, but little is known.",
        "Geographic neighbors outweigh phylogenetic evidence",
        "All relatives have it except for the odd one.",
        "Relatives have 0 or 1.",
        "Nearby relatives have 0.",
        "Both 2nd and 3rd person are marked.",
        # Each is false, or has a part that could be: an unsure reading must not end as `supported`.
        "Nothing suggests that the relatives favour 1.",
        "Zulu has it. The other relatives have 0.",
        "Zulu has it, and the relatives are all over the place.",
    ],
)
def test_what_cannot_be_read_safely_is_unchecked(text):
    assert check(text, EVIDENCE, "1", OPTIONS).verdict == "unchecked"


@pytest.mark.parametrize(
    "text",
    [
        "The nearest relative with 1 (Tswana) is closer than the nearest with 0 (Pedi), and the anchors lean yes.",
        "The relatives disappoint and the area has 0.",
        "The area has 0. Based on the relatives, which mostly have 1, I predict 1.",
        "Everything but Pedi in the family list is a yes.",
        "The anchors break the tie in favour of 1.",
        "Most relatives lack voiceless nasals.",
        "Pedi, unlike most relatives, lacks it.",
        "Kwangali is a non-related neighbour with 0.",
        "The family tally (4 yes, 1 no, 0 missing) supports 1.",
        "4 yes and 1 no among the relatives, 2 yes and 3 no in the area.",
        "Within 100 km, all neighbours lack the feature.",
        "Beyond the nearest two, geographic neighbours mostly have it.",
        "The family and area tallies are 4-1 and 2-3.",
        "The area is 2-3 on presence.",
        "Tswana and Pedi have 1 and 0, respectively.",
        "All relatives except Pedi have it.",
        "Lozi's lack of clicks points to 0, but its tone points to 1.",
        "Ignoring Pedi, the family is unanimous.",
        "All relatives have it, bar Pedi.",
        "Every relative save Pedi is a yes.",
        "The relatives fall one short of unanimity.",
        "Pedi is the closest dissenter.",
        "Among relatives that lack it, Pedi is the closest.",
        "The nearest language that does, Luvale, is 140 km away.",
        "Tswana has it, as do three more relatives.",
        "Tswana and three relatives have it.",
        "Two anchors lean yes and one is tied.",
        "The family contradicts the area, which favours 0.",
        "Most relatives have it, so absence seems implausible.",
        "It is found in most relatives and some nearby languages, e.g. Tswana and Luvale.",
        "I cannot rule out 0, but 1 is more likely.",
        "The presence of the feature in four of five relatives suggests that Lozi has it.",
        "Two anchors lean yes and one (the weakest) leans no.",
        "The anchors lean yes; the three languages without it are all related to each other.",
        "The anchors lean yes; the three languages without it are all Bantu.",
        "Kwangali, two hours and 35 km from Lozi, lacks it.",
        "Kwangali has no modal nasals; Zulu and Luvale do.",
        "No relative has clicks.",
        "The number of relatives with value 0 is 1.",
        "Pedi (0) is the only relative attested with that value.",
    ],
)
def test_a_true_but_awkward_rationale_is_not_contradicted(text):
    assert check(text, EVIDENCE, "1", OPTIONS).verdict != "contradicted"


@pytest.mark.parametrize(
    ("configuration", "text", "verdict"),
    [
        ("anchors-family", "Most nearby languages lack it.", "contradicted"),
        ("anchors-family", "The geographic evidence is decisive.", "contradicted"),
        ("anchors-family", "The nearest geographic neighbour Kwangali has 0.", "contradicted"),
        ("anchors-family", "Most neighbours have 1.", "supported"),
        ("anchors-family", "No geographic evidence is available.", "supported"),
        ("anchors-family", "Without geographic evidence, I predict 1.", "supported"),
        ("anchors-area", "Its sister languages generally lack a gendered pronoun.", "contradicted"),
        ("anchors-family", "All is well, and areal contact languages show the same pattern.", "contradicted"),
        ("anchors-area", "Lozi lacks relatives.", "unchecked"),
        ("anchors", "Most neighbours have 1.", "contradicted"),
        ("base", "The anchor features support 1.", "contradicted"),
        ("base", "Given its family and geographic location, 1 is likely.", "unchecked"),
        ("base", "Languages of this family typically have it.", "unchecked"),
        ("anchors-family", "Geographic neighbours were withheld.", "unchecked"),
        ("base", "Without any neighbours or anchors to go on, I guess 1.", "unchecked"),
        ("anchors", "Its Bantu relatives have it.", "contradicted"),
        ("anchors-family", "None of the nearby languages have it.", "contradicted"),
        ("anchors-family", "Surrounding languages in the data have no velar nasals.", "contradicted"),
        ("anchors-family", "The nearest geographic neighbour is 35 km away.", "contradicted"),
        ("anchors-area", "The family tally is 4 to 1 against it.", "contradicted"),
        ("anchors-area", "There is no phylogenetic evidence for 1.", "unchecked"),
        ("all", "No relatives are available.", "contradicted"),
    ],
)
def test_a_block_that_the_run_never_saw_cannot_be_cited(configuration, text, verdict):
    assert check(text, restrict(EVIDENCE, configuration), "1", OPTIONS).verdict == verdict


def test_each_claim_has_its_span_fact_and_rows():
    text = "Although most nearby languages lack it, the closest relative, Zulu, has it."
    first, second = check(text, EVIDENCE, "1", OPTIONS).claims
    assert (text[first.start : first.end], first.status) == ("most nearby languages lack it", "supported")
    assert (first.fact, first.block, first.rows) == ("The area neighbours vote 3 No, 2 Yes.", "area", (0, 1, 2, 3, 4))
    assert (text[second.start : second.end], second.status) == ("the closest relative, Zulu, has it", "contradicted")
    assert second.fact.startswith("Nearest: Tswana (family, rank 1, 2 steps) has Yes.")
    assert second.rows == (0, 3)


def test_equally_close_relatives_are_both_the_closest():
    family = [{"name": "Ana", "value": "1", "distance": 2}, {"name": "Bo", "value": "0", "distance": 2}]
    verdicts = [
        check(text, {"family": family}, "1", OPTIONS).verdict
        for text in ("The closest relative, Bo, has 0.", "The closest relative has 0.")
    ]
    assert verdicts == ["supported", "unchecked"]


def test_the_pools_nearest_language_counts_as_shown():
    evidence = EVIDENCE | {"nearest": {"area": [{"name": "Yeyi", "value": "1", "rank": 0, "distance": 9}]}}
    [claim] = check("The nearest geographic neighbour, Yeyi, has 1.", evidence, "1", OPTIONS).claims
    assert (claim.status, claim.rows) == ("supported", ())


def test_the_pools_nearest_language_is_found_by_its_distance_where_there_are_no_ranks():
    area = [{key: row[key] for key in ("name", "value", "distance")} for row in EVIDENCE["area"]]
    evidence = {"area": area, "nearest": {"area": [{"name": "Yeyi", "value": "1", "distance": 9}]}}
    assert check("The nearest geographic neighbour, Yeyi, has 1.", evidence, "1", OPTIONS).verdict == "supported"
    [claim] = check("Most nearby languages have 1.", evidence, "1", OPTIONS).claims
    assert claim.fact == "The area neighbours vote 3 for 0, 2 for 1."


def test_a_neighbour_of_unknown_value_casts_no_vote():
    evidence = {"area": [{"name": "Ana", "value": None}, {"name": "Bo", "value": "1"}, {"name": "Cua", "value": "1"}]}
    texts = [
        "All nearby languages have 1.",
        "2 of 3 nearby languages have 1.",
        "Ana has 0.",
        "3 nearby languages have 1.",
    ]
    verdicts = [check(text, evidence, "1", OPTIONS).verdict for text in texts]
    assert verdicts == ["supported", "supported", "contradicted", "contradicted"]


def test_a_subgroup_is_not_the_whole_family():
    family = [{**row, "shared": "Bantu" if row["value"] == "1" else "Atlantic-Congo"} for row in EVIDENCE["family"]]
    texts = ["All Bantu relatives have it.", "All Atlantic-Congo relatives have it."]
    verdicts = [check(text, EVIDENCE | {"family": family}, "1", OPTIONS).verdict for text in texts]
    assert verdicts == ["unchecked", "contradicted"]


def test_a_claim_that_was_only_partly_read_is_not_supported():
    assert check("Kwangali, 35 km away, has ejectives.", EVIDENCE, "1", OPTIONS).verdict == "unchecked"


def test_an_item_without_evidence_is_unchecked():
    assert check("Most relatives have 0, so 0.", None, "1", OPTIONS).verdict == "unchecked"


def test_names_and_values_are_enough_evidence():
    bare = {block: [{"name": r["name"], "value": r["value"]} for r in EVIDENCE[block]] for block in ("family", "area")}
    for text, verdict in _sides("""
{Four|Two} of five relatives have it, so the answer is 1.
Although most nearby languages lack it, the closest relative, {Tswana|Zulu}, has value 1.
Kwangali and {Mbunda|Luvale} lack the feature.
Most {relatives|anchors} favour 1.
"""):
        assert check(text, bare, "1", OPTIONS).verdict == verdict, text
    assert check("Kwangali is 900 km away.", bare, "1", OPTIONS).verdict == "unchecked"


@pytest.mark.parametrize("measure", ["rank", "distance"])
def test_the_closest_neighbour_is_found_wherever_it_is_listed(measure):
    kept = ("name", "value", measure)
    backwards = {
        block: [{key: row[key] for key in kept} for row in reversed(EVIDENCE[block])] for block in ("family", "area")
    }
    for text, verdict in _sides("""
The closest relative, {Tswana|Even}, has value 1.
The nearest geographic neighbour has value {0|1}.
The second closest relative is {Southern Sotho|Zulu}.
The two nearest geographic neighbours both have value {0|1}.
{Tswana is closer than Zulu|Zulu is closer than Tswana}.
"""):
        assert check(text, backwards, "1", OPTIONS).verdict == verdict, text
    [claim] = check("The closest relative has value 1.", backwards, "1", OPTIONS).claims
    assert claim.rows == (4,) and "Tswana" in claim.fact
    assert check(predict(backwards, OPTIONS)[2], backwards, "1", OPTIONS).verdict == "supported"


@pytest.mark.parametrize(
    ("aside", "verdict"),
    [
        ("outweighing the single close phylogenetic neighbour supporting 0", "supported"),
        ("outweighing the one close relative supporting 0", "supported"),
        ("outweighing the close relative supporting 0", "supported"),
        ("although the lone close relative supports 0", "supported"),
        ("despite the two nearby languages supporting 1", "supported"),
        ("despite the four nearby languages supporting 0", "contradicted"),
        ("outweighing the single geographic neighbour supporting 0", "contradicted"),
        ("outweighing the single close geographic neighbour supporting 0", "unchecked"),
        ("outweighing the relatives supporting 0", "unchecked"),
        ("outweighing the phylogenetic majority supporting 0", "contradicted"),
    ],
)
def test_a_few_neighbours_that_are_outweighed_are_not_said_to_be_the_majority(aside, verdict):
    assert check(f"Most anchors lean to 1, {aside}.", EVIDENCE, "1", OPTIONS).verdict == verdict
