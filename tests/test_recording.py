import pytest

from turkscreen.domain import Answer, Criterion, Gold, Paper
from turkscreen.errors import InputError
from turkscreen.rehearsal.recording import RecordedVote, Recording, read_recording

REQUIRED = {
    "criteria": "criterion,question,exclude_on\nadults,Adults?,\nanimals,Animals?,YES\n",
    "truth": "paper,include,final,Adults\n1,1,1,unclear\n2,0,,\n",
}


def read(folder, **files):
    for name, text in (REQUIRED | files).items():
        (folder / f"{name}.csv").write_text(text)
    return read_recording(folder)


def test_a_full_recording(tmp_path):
    assert read(
        tmp_path,
        papers="id,title,abstract\n1,T,A\n2,U,\n",
        votes="paper,criterion,worker,answer\n2,Animals,w,Unclear\n",
        gold="paper,criterion,answer\n1,animals,no\n",
    ) == Recording(
        criteria=[Criterion("adults", "Adults?"), Criterion("animals", "Animals?", "yes")],
        papers=[Paper("1", "T", "A"), Paper("2", "U", "")],
        votes=[RecordedVote("2", "animals", "w", Answer.UNCLEAR)],
        gold=[Gold("1", "animals", Answer.NO)],
        include={"1": True, "2": False},
        final={"1": True},
        truth={("1", "adults"): Answer.UNCLEAR},
    )


def test_without_texts_the_papers_come_from_the_truth(tmp_path):
    recording = read(tmp_path)
    assert recording.papers == [Paper("1", "", ""), Paper("2", "", "")]
    assert recording.votes == recording.gold == []


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("criteria", "criterion,question\n", "no criteria"),
        ("criteria", "criterion,question\na,A?\nA,B?\n", "line 3: .* also on line 2"),
        ("criteria", "criterion,question\nfinal,A?\n", "line 2: .* Rename the criterion"),
        ("truth", "paper,include\n", "no papers"),
        ("truth", "paper,include\n1,perhaps\n", "line 2: in column 'include'"),
        ("papers", "title\nT\n", "no column 'id'"),
        ("papers", "id,title\n1,T\n", r"truth\.csv, line 3: .* '2' is not the id"),
        ("papers", "id,title\n1,T\n2,U\n3,V\n", "no row for paper '3'"),
        ("votes", "paper,criterion,worker,answer\n9,adults,w,no\n", "line 2: in column 'paper'"),
        ("votes", "paper,criterion,worker,answer\n1,adults,,no\n", "line 2: in column 'worker'"),
        ("votes", "paper,criterion,worker,answer\n1,adults,w,ja\n", "'ja' is not an answer"),
    ],
)
def test_faults_are_named(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, **{name: text})


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="absent is not a folder"):
        read_recording(tmp_path / "absent")


@pytest.mark.parametrize(
    ("name", "papers", "votes", "kept", "final"),
    [
        ("appendicitis", 1664, 19616, 242, 61),
        ("loneliness-votes", 100, 2425, 17, 0),
        ("loneliness-text", 585, 0, 114, 0),
    ],
)
def test_real_recordings(shared_data, name, papers, votes, kept, final):
    recording = read_recording(shared_data / "reviews" / name)
    assert (len(recording.papers), len(recording.votes)) == (papers, votes)
    assert (sum(recording.include.values()), sum(recording.final.values())) == (kept, final)
