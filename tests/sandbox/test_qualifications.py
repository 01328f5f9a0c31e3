import pytest
from sandbox.requester import needs, new_type, publish, refused, work

from turkscreen.errors import TurkscreenError

LOCALE = "00000000000000000071"
PERCENT = "000000000000000000L0"
NUMBER = "00000000000000000040"


def admitted(sandbox, mturk, requirements, workers=("AONE",)):
    hit = publish(mturk, MaxAssignments=9, QualificationRequirements=requirements)
    allowed = []
    for worker in workers:
        try:
            sandbox.accept(hit, worker)
            allowed.append(worker)
        except TurkscreenError as error:
            assert "qualifications" in str(error)
    return allowed


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        ([("Exists",)], "A1 A2 A3"),
        ([("DoesNotExist",)], "ANONE AREVOKED"),
        ([("LessThan", 2)], "A1"),
        ([("LessThanOrEqualTo", 2)], "A1 A2"),
        ([("GreaterThan", 2)], "A3"),
        ([("GreaterThanOrEqualTo", 2)], "A2 A3"),
        ([("EqualTo", 2)], "A2"),
        ([("NotEqualTo", 2)], "A1 A3"),
        ([("In", 1, 3)], "A1 A3"),
        ([("NotIn", 1, 3)], "A2"),
        ([("NotIn", 1), ("NotIn", 2)], "A3"),
    ],
)
def test_comparators(sandbox, mturk, conditions, expected):
    type_id = new_type(mturk)
    for worker, value in {"A1": 1, "A2": 2, "A3": 3, "AREVOKED": 2}.items():
        mturk.associate_qualification_with_worker(
            QualificationTypeId=type_id, WorkerId=worker, IntegerValue=value
        )
    mturk.disassociate_qualification_from_worker(QualificationTypeId=type_id, WorkerId="AREVOKED")
    requirements = [needs(type_id, *condition) for condition in conditions]
    everyone = ["A1", "A2", "A3", "ANONE", "AREVOKED"]
    assert admitted(sandbox, mturk, requirements, everyone) == expected.split()


@pytest.mark.parametrize(
    ("requirement", "expected"),
    [
        (needs(LOCALE, "EqualTo", LocaleValues=[{"Country": "US"}]), True),
        (needs(LOCALE, "NotIn", LocaleValues=[{"Country": "US"}, {"Country": "GB"}]), False),
        (needs(LOCALE, "EqualTo", LocaleValues=[{"Country": "US", "Subdivision": "WA"}]), False),
        (needs(PERCENT, "GreaterThanOrEqualTo", 100), True),
        (needs(NUMBER, "GreaterThan", 1000), True),
        (needs("00000000000000000060", "EqualTo", 1), True),
        (needs("2ARFPLSP75KLA8M8DH1HTEQVJT3SY6", "Exists"), False),
    ],
)
def test_a_person_is_in_the_us_with_a_clean_record(sandbox, mturk, requirement, expected):
    assert bool(admitted(sandbox, mturk, [requirement])) == expected


def test_a_rejection_lowers_the_approval_rate(sandbox, mturk):
    mturk.reject_assignment(AssignmentId=work(sandbox, publish(mturk)), RequesterFeedback="No.")
    assert admitted(sandbox, mturk, [needs(PERCENT, "EqualTo", 100)], ["AONE", "A2"]) == ["A2"]


@pytest.mark.parametrize(
    ("requirement", "code"),
    [
        (needs("UNKNOWN", "Exists"), "QualificationTypeDoesNotExist"),
        (needs(NUMBER, "Above", 1), "ParameterValidationError"),
        (needs(NUMBER, "In", *range(16)), "ParameterValidationError"),
        (needs(NUMBER, "In"), "InvalidParameterValue"),
        (needs(NUMBER, "Exists", 1), "InvalidParameterValue"),
        (needs(NUMBER, "EqualTo", 1, 2), "InvalidParameterValue"),
        (needs(LOCALE, "EqualTo", 1), "InvalidParameterValue"),
        (needs(LOCALE, "LessThan", LocaleValues=[{"Country": "US"}]), "InvalidParameterValue"),
        (
            needs(NUMBER, "Exists", ActionsGuarded="Accept", RequiredToPreview=True),
            "InvalidParameterValue",
        ),
    ],
)
def test_bad_requirements_are_refused_every_time(mturk, requirement, code):
    for _ in range(2):
        with refused(code):
            publish(mturk, QualificationRequirements=[requirement])


def test_types_have_unique_names_and_are_searched_loosely(mturk):
    def search(**query):
        found = mturk.list_qualification_types(MustBeRequestable=False, **query)
        return [each["Name"] for each in found["QualificationTypes"]]

    new_type(mturk, "review passed")
    inactive = new_type(mturk, "review barred", "Inactive")
    with refused("QualificationTypeAlreadyExists", "already created a QualificationType"):
        new_type(mturk, "review passed")
    assert search() == search(Query="review passed") == ["review passed", "review barred"]
    assert search(Query="Barred") == ["review barred"]
    found = mturk.get_qualification_type(QualificationTypeId=inactive)["QualificationType"]
    assert found["Name"] == "review barred"
    with refused("InvalidParameterValue", "not active"):
        publish(mturk, QualificationRequirements=[needs(inactive, "Exists")])


def test_a_grant_can_be_read_revoked_and_made_again(mturk):
    type_id = new_type(mturk)
    grant = {"QualificationTypeId": type_id, "WorkerId": "AONE"}

    def holders():
        reply = mturk.list_workers_with_qualification_type(
            QualificationTypeId=type_id, Status="Granted"
        )
        return [(each["WorkerId"], each["IntegerValue"]) for each in reply["Qualifications"]]

    with refused("QualificationDoesNotExist"):
        mturk.get_qualification_score(**grant)
    mturk.associate_qualification_with_worker(**grant)
    assert holders() == [("AONE", 1)]
    mturk.disassociate_qualification_from_worker(**grant)
    assert mturk.get_qualification_score(**grant)["Qualification"]["Status"] == "Revoked"
    assert holders() == []
    with refused("InvalidQualificationState"):
        mturk.disassociate_qualification_from_worker(**grant)
    mturk.associate_qualification_with_worker(**grant, IntegerValue=7)
    assert holders() == [("AONE", 7)]


def test_a_block_lasts_until_it_is_deleted(sandbox, mturk):
    hit = publish(mturk)
    mturk.delete_worker_block(WorkerId="AONE")
    mturk.create_worker_block(WorkerId="AONE", Reason="Cheated.")
    with pytest.raises(TurkscreenError, match="blocked"):
        sandbox.accept(hit, "AONE")
    mturk.delete_worker_block(WorkerId="AONE")
    assert sandbox.accept(hit, "AONE")
