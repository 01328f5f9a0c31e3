"""The XML in which MTurk takes a task page and returns a worker's form."""

from defusedxml import ElementTree

MAX_QUESTION_BYTES = 65_535
MAX_ANSWER_CHARACTERS = 1_000_000

_SCHEMAS = "http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas/"


def html_question(html: str) -> str:
    """Wrap a page as an HTMLQuestion. It is the result that must fit `MAX_QUESTION_BYTES`."""
    content = html.replace("]]>", "]]]]><![CDATA[>")
    return (
        f'<HTMLQuestion xmlns="{_SCHEMAS}2011-11-11/HTMLQuestion.xsd">'
        f"<HTMLContent><![CDATA[{content}]]></HTMLContent>"
        "<FrameHeight>0</FrameHeight>"  # 0 fits the worker's window
        "</HTMLQuestion>"
    )


def answer_fields(xml: str | None) -> list[tuple[str, str]]:
    """The (name, value) pairs of a QuestionFormAnswers document; none if it cannot be read."""
    if not xml or len(xml) > MAX_ANSWER_CHARACTERS:
        return []
    try:
        root = ElementTree.fromstring(xml.strip(), forbid_dtd=True)
    except (ElementTree.ParseError, ValueError):  # ValueError: a DTD, or a lone surrogate
        return []
    return [
        (name, answer.findtext("{*}FreeText", ""))
        for answer in root.iterfind("{*}Answer")
        if (name := answer.findtext("{*}QuestionIdentifier"))
    ]
