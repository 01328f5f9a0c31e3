from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from turkscreen.markets.mturk.question_xml import (
    MAX_ANSWER_CHARACTERS,
    answer_fields,
    html_question,
)

SCHEMAS = "http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas/"


def answers_xml(fields, prologue='<?xml version="1.0" encoding="ASCII"?>'):
    answers = "".join(
        f"<Answer><QuestionIdentifier>{escape(name)}</QuestionIdentifier>"
        f"<FreeText>{escape(value)}</FreeText></Answer>"
        for name, value in fields
    )
    return (
        f'{prologue}<QuestionFormAnswers xmlns="{SCHEMAS}2005-10-01/QuestionFormAnswers.xsd">'
        f"{answers}</QuestionFormAnswers>"
    )


@given(st.lists(st.sampled_from(["]]>", "]", ">", "<![CDATA[", "&", "<p>", "a\n"])).map("".join))
def test_any_page_survives_the_wrapper(html):
    root = etree.fromstring(html_question(html))
    assert root.tag == f"{{{SCHEMAS}2011-11-11/HTMLQuestion.xsd}}HTMLQuestion"
    assert [(etree.QName(child).localname, child.text or "") for child in root] == [
        ("HTMLContent", html),
        ("FrameHeight", "0"),
    ]


def test_fields_keep_their_order_and_repeats():
    fields = [("q2", "no"), ("q1", "yes|no"), ("q2", ""), ("note", "<é & 😀>")]
    assert answer_fields(answers_xml(fields)) == fields


def test_an_answer_with_no_name_is_skipped():
    assert answer_fields(answers_xml([("", "yes"), ("q1", "no")])) == [("q1", "no")]


UNREADABLE = {
    "absent": None,
    "empty": "",
    "not XML": "yes",
    "cut short": answers_xml([("q1", "yes")])[:-5],
    "control character": answers_xml([("q1", "\x00")]),
    "lone surrogate": answers_xml([("q1", "\ud800")]),
    "entity": answers_xml([("q1", "yes")], '<!DOCTYPE a [<!ENTITY b "c">]>'),
    "oversized": answers_xml([("q1", "y" * MAX_ANSWER_CHARACTERS)]),
}


@pytest.mark.parametrize("case", UNREADABLE)
def test_an_unreadable_reply_has_no_fields(case):
    assert answer_fields(UNREADABLE[case]) == []


@pytest.mark.parametrize("encoding", ["UTF-16", "shift_jis", "no-such-encoding"])
def test_the_declared_encoding_does_not_matter(encoding):
    xml = answers_xml([("q1", "yes")], f'<?xml version="1.0" encoding="{encoding}"?>')
    assert answer_fields(xml) == [("q1", "yes")]
