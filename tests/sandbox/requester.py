"""What the sandbox's tests share: a boto3 client, and short ways to use it."""

from contextlib import contextmanager
from email.utils import parsedate_to_datetime

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import ClientError

DAY = 86_400
SCHEMAS = "http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas/"
SESSION = boto3.Session("dummy", "dummy", region_name="us-east-1")
TERMS = {
    "Title": "Screen abstracts",
    "Description": "Answer one question about each abstract.",
    "Reward": "1.00",
    "AssignmentDurationInSeconds": 3600,
}


def connect(url, attempts=1):
    config = Config(retries={"mode": "standard", "total_max_attempts": attempts}, proxies={})
    return SESSION.client("mturk", endpoint_url=url, config=config)


def question(html="<!DOCTYPE html><p>Is it?"):
    return (
        f'<HTMLQuestion xmlns="{SCHEMAS}2011-11-11/HTMLQuestion.xsd">'
        f"<HTMLContent><![CDATA[{html}]]></HTMLContent><FrameHeight>0</FrameHeight></HTMLQuestion>"
    )


def publish(mturk, **members):
    call = TERMS | {"LifetimeInSeconds": DAY, "Question": question()} | members
    return mturk.create_hit(**call)["HIT"]["HITId"]


def work(sandbox, hit, worker="AONE"):
    assignment = sandbox.accept(hit, worker)
    sandbox.submit(assignment, [("q", "yes")])
    return assignment


def standing(mturk, hit):
    """A HIT's status, then its available, pending and completed slots."""
    found = mturk.get_hit(HITId=hit)["HIT"]
    counts = (found[f"NumberOfAssignments{n}"] for n in ("Available", "Pending", "Completed"))
    return found["HITStatus"], *counts


def balance(mturk):
    reply = mturk.get_account_balance()
    return reply["AvailableBalance"], reply["OnHoldBalance"]


def clock(mturk):
    headers = mturk.get_account_balance()["ResponseMetadata"]["HTTPHeaders"]
    return parsedate_to_datetime(headers["date"]).timestamp()


def new_type(mturk, name="Passed", status="Active"):
    reply = mturk.create_qualification_type(
        Name=name, Description="For a test.", QualificationTypeStatus=status
    )
    return reply["QualificationType"]["QualificationTypeId"]


def needs(type_id, comparator, *integers, **members):
    values = {"IntegerValues": list(integers)} if integers else {}
    return {"QualificationTypeId": type_id, "Comparator": comparator, **values, **members}


@contextmanager
def refused(code, message=None):
    """Expect an error with this TurkErrorCode or, where it has none, this type."""
    with pytest.raises(ClientError, match=message) as caught:
        yield
    reply = caught.value.response
    found = reply.get("TurkErrorCode", reply["Error"]["Code"])
    assert found.removeprefix("AWS.MechanicalTurk.") == code
