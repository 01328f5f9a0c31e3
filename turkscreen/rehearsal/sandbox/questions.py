"""The XML that carries a question to the worker, and the answer back."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from lxml import etree

from turkscreen.rehearsal.sandbox.refusals import Refusal, malformed

SCHEMAS = "http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas/"
HTML_QUESTION = f"{{{SCHEMAS}2011-11-11/HTMLQuestion.xsd}}"
EXTERNAL_QUESTION = f"{{{SCHEMAS}2006-07-14/ExternalQuestion.xsd}}"
ANSWERS = f"{SCHEMAS}2005-10-01/QuestionFormAnswers.xsd"
CHILDREN = {
    f"{space}{root}": [f"{space}{content}", f"{space}FrameHeight"]
    for space, root, content in [
        (HTML_QUESTION, "HTMLQuestion", "HTMLContent"),
        (EXTERNAL_QUESTION, "ExternalQuestion", "ExternalURL"),
    ]
}
MAX_QUESTION_BYTES = 65_535
RESERVED_FIELDS = {"assignmentId", "hitId", "workerId", "turkSubmitTo"}

ASTRAL = re.compile("[\U00010000-\U0010ffff]")
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
NOT_MARKUP = re.compile(r"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1|\Z)", re.I | re.S)
BARE_AMPERSAND = re.compile(r"&(?![a-z][a-z0-9]*;|#[0-9]+;|#x[0-9a-f]+;)", re.I)
START_TAG = re.compile(r"<[a-z][^<>]*", re.I)
AFTER_QUOTED_VALUE = re.compile(r"""=\s*(?:"[^"]*"|'[^']*')([^\s/]?)""")
BODY = re.compile(r"<body[\s/>]", re.I)


@dataclass(frozen=True)
class Question:
    """Either `html` or `url` is set. A `frame_height` of 0 fits the window."""

    html: str
    url: str
    frame_height: int


def read_question(xml: str) -> Question:
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True)
    try:
        root = etree.fromstring(xml.encode(), parser)
    except etree.XMLSyntaxError as error:
        raise _bad_xml(error.msg) from error
    if root.getroottree().docinfo.doctype:
        raise _bad_xml("A document type declaration is not allowed.")
    if [child.tag for child in root] != CHILDREN.get(root.tag):
        raise _bad_xml(
            "Expected an HTMLQuestion or ExternalQuestion in its own namespace, "
            "holding its content and then FrameHeight."
        )
    content, height = ((child.text or "").strip() for child in root)
    if len(root[0]) or not content:
        raise _bad_xml("The content must be text, such as a CDATA section.")
    if not re.fullmatch("[0-9]{1,9}", height):
        raise _bad_xml("FrameHeight must be a whole number.")
    if root.tag.startswith(HTML_QUESTION):
        return Question(content, "", int(height))
    if not content.startswith(("https://", "http://")):
        raise _bad_xml("ExternalURL must be a web address.")
    return Question("", content, int(height))


def check_question(xml: str) -> Question:
    """Read a new HIT's question, refusing what MTurk is known to have refused."""
    size = len(xml.encode())
    if size > MAX_QUESTION_BYTES:
        raise malformed(f"The parameter Question has {size} bytes; at most 65535 are allowed.")
    if ASTRAL.search(xml):
        # MTurk's own words, which do not name the character.
        raise malformed("The value  is not valid for the parameter QuestionXML.")
    question = read_question(xml)
    if flaw := _html_flaw(question.html):
        raise malformed(f"There was an error parsing the HTML5 data in your request. {flaw}")
    return question


def _html_flaw(html: str) -> str | None:
    markup = NOT_MARKUP.sub("", html)
    if BARE_AMPERSAND.search(markup):
        return "& did not start a character reference."
    if len(BODY.findall(markup)) > 1:
        return "A second body start tag was seen."
    if any(any(AFTER_QUOTED_VALUE.findall(tag)) for tag in START_TAG.findall(markup)):
        return "No space between attributes."
    return None


def _bad_xml(cause: str) -> Refusal:
    return malformed(f"There was an error parsing the XML question in your request. {cause}")


def write_answer(fields: Iterable[tuple[str, str]]) -> str:
    values = defaultdict(list)
    for name, value in fields:
        if name not in RESERVED_FIELDS:
            values[name].append(value)
    if not values:
        raise Refusal("The form must send at least one field besides assignmentId.")
    root = etree.Element(f"{{{ANSWERS}}}QuestionFormAnswers", nsmap={None: ANSWERS})
    for name, repeats in values.items():
        answer = etree.SubElement(root, f"{{{ANSWERS}}}Answer")
        for tag, text in ("QuestionIdentifier", name), ("FreeText", "|".join(repeats)):
            etree.SubElement(answer, f"{{{ANSWERS}}}{tag}").text = NOT_XML.sub("", text)
    return f'<?xml version="1.0" encoding="ASCII"?>{etree.tostring(root).decode()}'
