import pytest

from annolect.errors import UserError
from annotation.tables import limits

ITEM = {"id": "a", "prompt": "Sure?", "options": ["yes", "no"], "gold": "no", "meta": {}}


@pytest.mark.parametrize(
    "content",
    [
        "id,prompt,options,gold\na,Sure?,yes|no,no",
        "Item ID,TEXT,Choices,Gold Label\na,Sure?,yes; no,No",
        'id,question,options,answer\na,Sure?,"yes, no",no',
        "id,prompt,options,label\na,Sure?,\"['yes', 'no']\",no",
        "id,question,A,B,answer\na,Sure?,yes,no,B",
        "answer,B,A,question,id\nB,no,yes,Sure?,a",
        "id,prompt,option_a,option_b,option_c,answer\na,Sure?,yes,no,,B",
        [{"id": "a", "question": "Sure?", "choices": {"A": "yes", "B": "no"}, "answer": "B"}],
        [{"id": "a", "messages": [{"role": "user", "content": "Sure?"}], "options": ["yes", "no"], "gold": "no"}],
        [{"options": ["yes", "no"]}, {"id": "a", "user": " Sure?\r\n", "gold": "no"}],
        {"options": ["yes", "no"], "items": [{"id": "a", "prompt": "Sure?", "gold": "no"}]},
    ],
)
def test_spellings_of_one_item(read, content):
    assert read(content) == [ITEM]


def test_options_follow_from_gold_and_whole_numbers_are_one(read):
    items = read("id,prompt,gold\na,A,1.0\nb,B,10\nc,C,2\nd,D,1\ne,E,")
    assert items[0]["options"] == ["1", "2", "10"]
    assert [item["gold"] for item in items] == ["1", "10", "2", "1", None]


def test_numbers_match_their_option_however_written_but_leading_zeros_stay(read):
    assert [item["gold"] for item in read("id;prompt;gold\na;A;1,0\nb;B;2E+00", options=["1", "2"])] == ["1", "2"]
    assert read("id,prompt,gold\na,A,007\nb,B,7")[0]["options"] == ["007", "7"]


def test_several_columns_make_the_prompt_and_the_options(read):
    content = "id,premise,hypothesis,first,second,label\na,It rains.,It is wet.,yes,no,second"
    (item,) = read(content, mapping={"prompt": "premise,hypothesis", "options": "first,second"}, question="True?")
    assert item == ITEM | {"prompt": "premise: It rains.\n\nhypothesis: It is wet.", "question": "True?"}


@pytest.mark.parametrize(("gold_as", "gold"), [("value", "1"), ("from-0", "2"), ("from-1", "1")])
def test_gold_that_may_be_a_position_is_not_guessed(read, gold_as, gold):
    content = [{"question": "1 + 1?", "choices": ["1", "2", "3"], "answer": 1}]
    with pytest.raises(UserError, match=r"could be the option.*--gold-as"):
        read(content)
    assert read(content, gold_as=gold_as)[0]["gold"] == gold


def test_a_number_that_can_only_be_the_option_loads(read):
    rows = [{"prompt": "A", "options": ["1", "0"], "gold": 1}, {"prompt": "B", "options": ["0", "1"], "answer": 1}]
    assert [item["gold"] for item in read(rows)] == ["1", "1"]


def test_options_on_the_first_row_serve_the_rest(read):
    assert read("id,prompt,options\na,A,x|y\nb,B,")[1]["options"] == ["x", "y"]


def test_other_columns_become_meta_but_a_category_is_no_gold(read):
    (item,) = read("id,prompt,category,iso,model\na,A,news,nan,m", options=["x", "y"])
    assert (item["gold"], item["meta"]) == (None, {"category": "news", "iso": "nan", "model": "m"})


def test_a_chats_closing_answer_is_not_shown(read):
    turns = [("system", "Be brief."), ("user", "Hi"), ("assistant", "Hello"), ("user", "Sure?"), ("assistant", "no")]
    (item,) = read([{"messages": [{"role": r, "content": c} for r, c in turns]}], options=["yes", "no"])
    assert (item["system"], item["prompt"]) == ("Be brief.", "User: Hi\n\nAssistant: Hello\n\nUser: Sure?")
    assert item["extra"] == {"assistant": "no"}


def test_made_ids_do_not_depend_on_row_order(read):
    first, second = read("prompt,gold\nA,x\nB,y"), read("prompt,gold\nB,y\nA,x")
    assert first == second[::-1]


def test_a_passage_is_shown_with_its_question(read):
    (item,) = read("id,context,question,options\na,It rained.,Wet?,yes|no")
    assert (item["prompt"], item["question"]) == ("It rained.", "Wet?")


def test_evidence_is_brought_to_the_records_shape(read):
    evidence = {
        "language": "Ainu",
        "family": [{"name": 7, "value": 1.0, "distance": "2", "rank": None}, {"name": "B", "value": "?"}],
        "area": None,
        "anchors": [{"name": "SOV", "value": 1, "counts": {"1.0": "3"}}],
    }
    (item,) = read([{"id": 1, "question": "Q?", "evidence": evidence, "options": [0, 1]}])
    assert item["evidence"] == {
        "language": {"name": "Ainu"},
        "family": [{"name": "7", "value": "1", "distance": 2}, {"name": "B", "value": None}],
        "anchors": [{"name": "SOV", "value": "1", "counts": {"1": 3}}],
    }


def with_evidence(evidence):
    return [{"id": "a", "question": "Q?", "options": ["0", "1"], "evidence": evidence}]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,prompt,options,gold\na,A,x|y,x\nb,B,x|y,z", 'f.csv, row 3, column "gold": "z" is not one of'),
        ("id,prompt,gold\na,A,x\n,B,y", 'row 3, column "id": is blank'),
        ("id,text,gold\na,A,x\nb,,y", 'row 3, column "text": is blank'),
        ("id,prompt,gold\na,A,x\na,B,y", 'row 3, column "prompt": differs from row 2'),
        ("id,prompt,options\na,A,x", "2 to 30 options, not 1"),
        ("id,prompt,options\na,A,x|x", "2 to 30 options, not 1"),
        ("id,prompt,options\na,A,['x' 'y']", "not a JSON list"),
        (
            [{"question": "Q?", "choices": ["Paris", "Rome"], "answer": 0}],
            "--gold-as value, --gold-as from-0 or --gold-as from-1",
        ),
        ("ID;Text;Sentiment\n1;Good;pos\n2;Bad;neg\n3;Fine;pos", 'If "Sentiment" holds the right answers'),
        ("id,prompt\na,A", "--options yes,no"),
        ("id,prompt,gold\na,A,Yes\nb,B,yes\nc,C,no", "differ only in letter case"),
        ("id,story,gold\na,It was a dark night.,x\nb,Hm,y", "--map prompt=story"),
        ("id,answer\na,x\nb,y", "--as items, --as predictions or --as labels"),
        ("id,prompt,gold\n", "no rows"),
        (with_evidence({"family": [{"value": "1"}]}), "family > 1 has no name"),
        (with_evidence({"area": [{"name": "A", "value": "2"}]}), 'neighbour "A", "2" is not one of'),
        (with_evidence({"area": [{"name": "A", "value": "1", "lat": "north"}]}), "area > 1 > lat"),
        (with_evidence({"family": "none"}), "family must be a list"),
        (with_evidence({"text": "hello"}), "nothing to show"),
    ],
)
def test_faults_name_row_column_and_cause(read, content, message):
    with pytest.raises(UserError) as caught:
        read(content)
    assert message in str(caught.value)


def test_one_id_on_too_many_rows_is_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "ROWS_PER_ITEM", 2)
    with pytest.raises(UserError, match="right column for the id"):
        read("id,prompt,options\n" + "a,A,x|y\n" * 3)


def test_every_kind_of_bad_row_is_named_at_once(read):
    many = "".join(f"i{n},A,x,\n" for n in range(500))
    with pytest.raises(UserError) as caught:
        read(f"id,prompt,options,gold\n{many},B,x|y,\nc,C,x|y,z\nd,D, too,x|y,x\ne,,x|y,x\n")
    assert sorted((fault.row or 0, fault.column or "") for fault in caught.value.faults) == [
        (0, "options"),
        *[(2, "options"), (3, "options")],
        *[(502, "id"), (503, "gold"), (504, ""), (505, "prompt")],
    ]
    assert "likewise in 498 more rows: 4, 5, 6" in str(caught.value)


@pytest.mark.parametrize(
    ("content", "gold_as", "gold"),
    [
        ("prompt,option_1,option_2,option_3,answer\n1 + 2?,2,3,0,1", "from-0", "3"),
        ("prompt,option_1,option_2,answer\nCapital?,Paris,Rome,2", "from-1", "Rome"),
        ([{"prompt": "Which?", "choices": [None, "one", "two", "all"], "answer": 2}], "from-0", "two"),
        ("prompt,options,answer\nWhich?,a||c|d,3", "from-1", "c"),
        ("prompt,A,B,C,D,answer\nWhich?,,b,c,d,2", "from-1", "b"),
    ],
)
def test_a_position_counts_the_options_as_the_file_lists_them(read, content, gold_as, gold):
    assert read(content, gold_as=gold_as)[0]["gold"] == gold


def test_a_position_that_names_a_blank_option_is_refused(read):
    with pytest.raises(UserError, match="no position"):
        read([{"prompt": "Which?", "choices": [None, "one", "two"], "answer": 0}], gold_as="from-0")
