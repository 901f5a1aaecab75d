import pickle
from pathlib import Path

import msgspec
import numpy as np
import pytest

import noron
from noron.errors import ColumnError, NoronError
from noron.messages import Message, counted, joined, listed, sentences, speaking, verbatim
from noron.messages.migration import recognised

FIXTURES = Path(__file__).parents[1] / "fixtures"


def in_vietnamese(message):
    with speaking("vi"):
        return message.worded()


def test_a_message_is_its_english_and_is_worded_only_where_asked():
    message = Message("drift.blank", name="Math 1.5", share=0.25)

    with speaking("vi"):
        assert message == "Math 1.5 is blank or unreadable in 25% of the rows."
        assert message.worded() == "Math 1.5 bị bỏ trống hoặc không đọc được ở 25% số dòng."
    assert message.worded() == message


def test_numbers_take_the_language_s_marks_and_one_is_singular():
    assert [counted(count, "row") for count in (1, np.int64(1200))] == ["1 row", "1,200 rows"]
    assert in_vietnamese(counted(1200, "row")) == "1.200 dòng"


def test_messages_within_messages_are_worded_too():
    skipped = Message("models.skipped-blank", rows=counted(2, "row"), names=joined(Message("common.or"), "AB"))

    assert (
        in_vietnamese(sentences(skipped, "", verbatim("As it is."))) == "Đã bỏ qua 2 dòng không có A hoặc B. As it is."
    )


def test_a_user_s_braces_stay_text():
    assert in_vietnamese(Message("drift.lower", name="{name.__class__}")).startswith("{name.__class__} thấp")
    assert str(NoronError("Stop {here}.")) == "Stop {here}."


def test_a_saved_message_holds_no_more_than_it_says():
    message = Message("drift.unfamiliar", name=listed(range(100, 120)), share=0.123456, unused="secret")

    text = msgspec.json.encode(message, enc_hook=Message.saved_form).decode()

    assert not any(hidden in text for hidden in ("119", "3456", "secret"))
    assert in_vietnamese(Message.restored(msgspec.json.decode(text))) == in_vietnamese(message) != message


@pytest.mark.parametrize("code", ["gone.for-good", "drift.blank", "../../x.y"])
def test_a_saved_message_that_the_catalogue_no_longer_fits_stays_english(code):
    assert in_vietnamese(Message.restored({"english": "As saved.", "code": code, "values": {}})) == "As saved."


def test_an_error_keeps_its_message_through_pickling_but_no_password():
    error = pickle.loads(pickle.dumps(ColumnError("split.no-time", when="Term", row=4)))
    leaky = NoronError("export.bad-table-name", table="postgresql://ann:hunter2@db/school")

    assert (error.message.code, error.message.values) == ("split.no-time", {"when": "'Term'", "row": "4"})
    assert "hunter2" not in f"{leaky} {in_vietnamese(leaky.message)} {pickle.dumps(leaky)}"


@pytest.mark.parametrize("name", ["committee", "plain", "microsoft"])
def test_the_sentences_of_format_1_get_their_codes_back(name):
    known = noron.load(FIXTURES / "format-1" / f"{name}.noron").description
    said = [known.method, known.split, *known.cautions, *known.left_out.values(), known.scores[0].verdict]

    assert [part for each in said for part in each.parts if in_vietnamese(part) == part] == []


def test_a_sentence_is_recognised_with_its_values():
    made = sentences(Message("caution.leak", name="Mark", target="C", share=0.8), Message("verdict.beware"))

    assert in_vietnamese(recognised(str(made))) == in_vietnamese(made)
