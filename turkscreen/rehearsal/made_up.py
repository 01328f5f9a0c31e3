"""An invented review, for trying the product without data. None of its studies is real."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from turkscreen.citations.spreadsheet import write_csv
from turkscreen.domain import Answer
from turkscreen.errors import InputError

TITLE = "Exercise and sleep in adults (a made-up review)"
MIN_PAPERS, MAX_PAPERS = 20, 100_000

_QUESTIONS = {
    "adults": "Were the participants adults, aged 18 or more?",
    "exercise": "Did the study test a programme of physical exercise?",
    "sleep": "Did the study measure sleep?",
}
# Which criteria each of twenty papers in turn meets: four meet all, and most others miss one.
_PATTERNS = ("111", "011", "101", "110", "100", "111", "010", "101", "110", "001",
             "111", "011", "101", "110", "100", "111", "011", "101", "110", "000")  # fmt: skip
_GOLD_PER_ANSWER = 10
_WITHOUT_ABSTRACT = 2

# Below, the first group of each pair fails its criterion and the second meets it.
# Who took part, and their least and greatest age.
_PEOPLE = (
    (
        ("primary school pupils", 6, 10), ("young teenagers", 13, 15),
        ("nursery children", 3, 5), ("children with asthma", 7, 12),
        ("boarding school pupils", 11, 16), ("young choir singers", 8, 14),
    ),
    (
        ("night nurses", 24, 58), ("retired teachers", 63, 81), ("office workers", 22, 60),
        ("lorry drivers", 27, 62), ("new parents", 21, 42), ("care home residents", 72, 94),
        ("university students", 19, 26), ("family carers", 38, 74), ("bakers", 20, 59),
    ),
)  # fmt: skip
# What was tested, and what that involved.
_PROGRAMMES = (
    (
        ("warm milk", "drank a cup of warm milk each evening"),
        ("lavender scent", "kept a lavender diffuser in the bedroom"),
        ("audiobooks", "sat and listened to a story for 20 minutes a day"),
        ("a screen curfew", "switched off all screens after supper"),
        ("a gratitude diary", "wrote down three good things each day"),
        ("daylight lamps", "sat by a bright lamp at breakfast"),
        ("jigsaw puzzles", "worked on a jigsaw for half an hour a day"),
    ),
    (
        ("brisk walking", "walked briskly for 30 minutes on five days a week"),
        ("swimming", "swam lengths with a coach twice a week"),
        ("dance classes", "danced for an hour three times a week"),
        ("strength training", "did supervised squats, lunges and press-ups every other day"),
        ("cycling", "rode a bicycle for 40 minutes on four days a week"),
        ("a running club", "jogged together in a park twice a week"),
        ("circuit training", "skipped, stepped and sprinted in three weekly classes"),
    ),
)
# What was measured, and how.
_OUTCOMES = (
    (
        ("blood pressure", "an arm cuff"), ("memory", "a word-list test"),
        ("mood", "a weekly questionnaire"), ("appetite", "a food diary"),
        ("attention", "a computer task"), ("headache frequency", "a symptom diary"),
    ),
    (
        ("sleep quality", "a morning questionnaire"), ("sleep duration", "a wrist sensor"),
        ("time to fall asleep", "a bedside diary"), ("night waking", "a mattress sensor"),
        ("insomnia severity", "a structured interview"), ("deep sleep", "overnight recordings"),
    ),
)  # fmt: skip
_DESIGNS = ("a randomised trial", "a pilot trial", "a controlled study", "a waiting-list trial")
_TITLES = (
    "{programme} and {outcome} in {people}: {design}",
    "the effect of {programme} on {outcome} among {people}",
    "{weeks} weeks of {programme} for {people}: changes in {outcome}",
    "{outcome} after {programme} in {count} {people}",
    "{programme} for {people}: {design} over {weeks} weeks",
)
_SENTENCES = (
    (
        "Little is known about what {programme} can do for {people}.",
        "Cheap ways to improve {outcome} are in demand.",
        "Earlier reports on {programme} were small and disagreed.",
        "We asked whether {outcome} changes with {programme}.",
    ),
    (
        "In {design}, we enrolled {count} {people} aged {ages}.",
        "A total of {count} {people} (ages {ages}) joined {design}.",
        "This was {design} of {count} {people}, who were {ages} years old.",
    ),
    (
        "For {weeks} weeks, half of them {activity}, while the rest carried on as usual.",
        "One group {activity} for {weeks} weeks; the other changed nothing.",
        "Over {weeks} weeks, those given the programme {activity}.",
    ),
    (
        "The only outcome was {outcome}, measured with {tool}.",
        "We used {tool} to follow {outcome}, and measured nothing else.",
        "Our single measure, {outcome}, came from {tool}.",
    ),
    (
        "The programme group improved by {change}% more than the controls. A larger trial is due.",
        "The groups differed by {change}%, which could be chance. We cannot yet recommend it.",
        "An early gain of {change}% had faded by the last visit, though few people dropped out.",
        "Results favoured the programme by {change}%, and most participants wished to continue.",
    ),
)
_EXPLANATIONS = {
    "adults": ("The {people} were aged {ages}, so under 18.", "The {people} were aged {ages}."),
    "exercise": (
        "Participants {activity}, which is not exercise.",
        "Participants {activity}, which is exercise.",
    ),
    "sleep": (
        "The only outcome was {outcome}, not sleep.",
        "The outcome was {outcome}, a measure of sleep.",
    ),
}


@dataclass(frozen=True)
class _Study:
    id: str
    title: str
    abstract: str
    meets: dict[str, bool]
    explanations: dict[str, str]

    def answer(self, criterion: str) -> Answer:
        return Answer.YES if self.meets[criterion] else Answer.NO


def write_made_up_review(folder: Path, papers: int = 200, seed: int = 0) -> None:
    """Write a recording without votes into `folder`. The same seed gives the same files."""
    if not MIN_PAPERS <= papers <= MAX_PAPERS:
        raise InputError(
            f"A made-up review cannot have {papers:,} papers. "
            f"Ask for {MIN_PAPERS} to {MAX_PAPERS:,}."
        )
    rng = random.Random(seed)
    studies = list(_invent_studies(papers, rng))
    folder.mkdir(parents=True, exist_ok=True)
    _write(folder / "criteria.csv", ("criterion", "question"), _QUESTIONS.items())
    _write(
        folder / "papers.csv",
        ("id", "title", "abstract"),
        ((study.id, study.title, study.abstract) for study in studies),
    )
    _write(
        folder / "truth.csv",
        ("paper", "include", *_QUESTIONS),
        ((s.id, int(all(s.meets.values())), *map(s.answer, _QUESTIONS)) for s in studies),
    )
    _write(
        folder / "gold.csv", ("paper", "criterion", "answer", "explanation"), _gold(studies, rng)
    )


def _invent_studies(count: int, rng: random.Random) -> Iterator[_Study]:
    patterns = [_PATTERNS[number % len(_PATTERNS)] for number in range(count)]
    rng.shuffle(patterns)
    without_abstract = rng.sample(range(count), _WITHOUT_ABSTRACT)
    uses: Counter[str] = Counter()
    for number, pattern in enumerate(patterns):
        meets = {criterion: bit == "1" for criterion, bit in zip(_QUESTIONS, pattern, strict=True)}
        facts = _invent_facts(meets, rng)
        title = rng.choice(_TITLES).format_map(facts)
        uses[title] += 1
        if uses[title] > 1:
            title += f" (study {uses[title]})"
        abstract = " ".join(rng.choice(choices) for choices in _SENTENCES).format_map(facts)
        yield _Study(
            id=str(number + 1),
            title=title[0].upper() + title[1:],
            abstract="" if number in without_abstract else abstract,
            meets=meets,
            explanations={c: _EXPLANATIONS[c][met].format_map(facts) for c, met in meets.items()},
        )


def _invent_facts(meets: dict[str, bool], rng: random.Random) -> dict[str, object]:
    people, youngest, oldest = rng.choice(_PEOPLE[meets["adults"]])
    programme, activity = rng.choice(_PROGRAMMES[meets["exercise"]])
    outcome, tool = rng.choice(_OUTCOMES[meets["sleep"]])
    return {
        "people": people,
        "ages": f"{youngest} to {oldest}",
        "programme": programme,
        "activity": activity,
        "outcome": outcome,
        "tool": tool,
        "design": rng.choice(_DESIGNS),
        "count": rng.randrange(24, 320, 2),
        "weeks": rng.randint(4, 24),
        "change": rng.randint(3, 19),
    }


def _gold(studies: list[_Study], rng: random.Random) -> Iterator[tuple[str, ...]]:
    for criterion in _QUESTIONS:
        for answer in (Answer.YES, Answer.NO):
            fitting = [s for s in studies if s.abstract and s.answer(criterion) == answer]
            for study in rng.sample(fitting, min(_GOLD_PER_ANSWER, len(fitting))):
                yield study.id, criterion, answer, study.explanations[criterion]


def _write(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as stream:
        write_csv(stream, header, rows)
