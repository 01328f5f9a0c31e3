"""What `review.toml` may say, with its defaults and limits."""

import difflib
import math
import tomllib
import zlib
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Annotated, Any, Literal, Self, TypeVar
from urllib.parse import urlsplit

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    field_validator,
    model_validator,
)

from turkscreen.domain import Criterion
from turkscreen.errors import InputError

MAX_CRITERIA = 50
AMAZON_ENDPOINTS = {
    "production": "https://mturk-requester.us-east-1.amazonaws.com",
    "sandbox": "https://mturk-requester-sandbox.us-east-1.amazonaws.com",
}
PROLIFIC_ENDPOINTS = {"production": "https://api.prolific.com"}
LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "::1")

any_case = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)
Model = Literal["majority", "dawid-skene", "truthfinder", "two-coin", "correlated"]
Money = Annotated[Decimal, Field(ge=0, le=10_000_000, decimal_places=2)]
Country = Annotated[str, StringConstraints(pattern=r"^[A-Za-z]{2}$", to_upper=True)]


class Table(BaseModel):
    """A table of settings that refuses keys it does not know."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        str_strip_whitespace=True,
        defer_build=True,
    )


class CriterionSettings(Table):
    id: str = Field(pattern=r"^[\w-]+$", max_length=40)
    question: str = Field(min_length=1, max_length=500)
    exclude_on: Annotated[Literal["yes", "no"], any_case] = "no"
    guidance: str = Field(default="", max_length=2000)


class StrategySettings(Table):
    name: Annotated[Literal["adaptive", "sm", "m-runs", "single-run"], any_case] = "adaptive"
    loss_ratio: float = Field(default=70, gt=0, le=1000)
    expert_cost: float = Field(default=50, gt=0, le=100_000)
    aggregation: Annotated[Model, any_case] = "two-coin"
    tests: int | None = Field(default=None, ge=2, le=20)
    votes: int = Field(default=3, ge=1, le=15)
    min_votes_to_exclude: int = Field(default=2, ge=1, le=15)
    baseline_papers: int = Field(default=50, ge=1)
    exclude_threshold: float = Field(default=0.99, gt=0.5, lt=1)
    include_threshold: float = Field(default=0.99, gt=0.5, lt=1)
    stop_threshold: float = Field(default=100, ge=1)
    max_attempts: int = Field(default=15, ge=1, le=50)
    max_unclear: int = Field(default=3, ge=1, le=50)

    def entry_length(self, *, push: bool) -> int:
        """A push market cannot end a test at the first wrong answer, so it gets a shorter one."""
        return self.tests or (6 if push and self.models_workers else 10)

    @property
    def models_workers(self) -> bool:
        """Whether the strategy judges workers by all their votes, so that less gold is needed."""
        return self.name == "adaptive"

    @model_validator(mode="after")
    def _attempts_suffice(self) -> Self:
        if self.max_attempts < max(self.votes, self.min_votes_to_exclude):
            raise ValueError("max_attempts must be at least votes and min_votes_to_exclude")
        return self


class TaskSettings(Table):
    size: int = Field(default=20, ge=2, le=100)
    gold: int = Field(default=2, ge=0, le=50)
    min_seconds_per_answer: float = Field(default=1.0, ge=0, le=600)

    @model_validator(mode="after")
    def _room_for_work(self) -> Self:
        if self.gold >= self.size:
            raise ValueError("gold must be less than size, or a task would hold no work")
        return self


class MarketSettings(Table):
    kind: Annotated[Literal["sandbox", "mturk", "site", "prolific"], any_case] = "sandbox"
    endpoint: str = ""
    reward_per_answer: Decimal = Field(default=Decimal("0.10"), ge=0, le=100)
    min_reward: Money | None = None
    bonus: Money = Decimal(0)
    reject_failed: bool = False
    poll_seconds: float | None = Field(default=None, ge=0.001, le=86_400)
    open_tasks: int = Field(default=10, ge=1, le=1000)
    workers: int = Field(default=5, ge=1, le=1000)
    lifetime_hours: float = Field(default=12, ge=30 / 3600, le=8760)
    minutes_per_task: float = Field(default=60, ge=0.5, le=525_600)
    idle_hours: float = Field(default=72, gt=0)
    min_approval_rate: int = Field(default=90, ge=0, le=100)
    countries: list[Country] = Field(default=[], max_length=30)
    crowd: str = Field(default="paper", min_length=1)
    speed: float = Field(default=2000, ge=1, le=1_000_000)
    faults: float = Field(default=0, ge=0, le=0.5)
    seed: int = Field(default=0, ge=0)
    host: str = Field(default="127.0.0.1", min_length=1)
    port: int = Field(default=8800, ge=1, le=65_535)
    public_url: str = Field(default="", pattern=r"^(https?://[^\s?#@]+)?$")
    consent: str = Field(default="", max_length=5000)
    keywords: list[str] = Field(default=[], max_length=200)
    project: str = Field(default="", pattern=r"^[A-Za-z0-9_-]{0,64}$")
    answers_per_place: int = Field(default=60, ge=2, le=300)
    seconds_per_answer: float = Field(default=20, ge=1, le=120)

    @model_validator(mode="before")
    @classmethod
    def _volunteers_are_unpaid(cls, values: Any) -> Any:
        on_site = isinstance(values, dict) and str(values.get("kind")).strip().lower() == "site"
        return {"reward_per_answer": 0, **values} if on_site else values

    @model_validator(mode="after")
    def _paid_markets_pay(self) -> Self:
        if self.kind != "site" and not self.reward_per_answer:
            raise ValueError('reward_per_answer must be above 0, unless kind = "site"')
        return self

    @model_validator(mode="after")
    def _endpoint_is_named(self) -> Self:
        if self.kind not in ("mturk", "prolific") or self.starts_prolific_stand_in:
            return self
        address = urlsplit(self.url)
        if not address.hostname or address.scheme not in ("http", "https") or address.port == 0:
            raise ValueError(
                f'kind = "{self.kind}" needs endpoint = "sandbox", "production" or a URL'
            )
        if address.username:
            raise ValueError("endpoint must hold no credentials; they come from the environment")
        if address.scheme == "http" and address.hostname not in LOOPBACK_HOSTS:
            raise ValueError("an endpoint on another machine must start with https://")
        return self

    @model_validator(mode="after")
    def _prolific_can_recruit(self) -> Self:
        if self.kind != "prolific":
            return self
        if self.bonus or self.reject_failed:
            raise ValueError("Prolific pays all who finish alike: remove bonus and reject_failed")
        if self.countries:
            raise ValueError("countries cannot be chosen on Prolific: remove that setting")
        if self.starts_prolific_stand_in:
            return self
        if not self.project:
            raise ValueError("project is missing: give the ID of the Prolific project that pays")
        is_real = urlsplit(self.url).hostname not in LOOPBACK_HOSTS
        if is_real and not self.public_url.startswith("https://"):
            raise ValueError("participants need a public_url that starts with https://")
        return self

    @property
    def starts_prolific_stand_in(self) -> bool:
        return (self.kind, self.endpoint.lower()) == ("prolific", "sandbox")

    @property
    def minutes_per_place(self) -> int:
        return math.ceil(self.answers_per_place * self.seconds_per_answer / 60)

    @property
    def url(self) -> str:
        named = PROLIFIC_ENDPOINTS if self.kind == "prolific" else AMAZON_ENDPOINTS
        return named.get(self.endpoint.lower(), self.endpoint).rstrip("/")

    @property
    def address(self) -> str:
        if self.starts_prolific_stand_in:
            return "the built-in Prolific stand-in"
        return {"sandbox": "the built-in sandbox", "site": "the worker site"}.get(
            self.kind, self.url
        )

    @property
    def is_pull(self) -> bool:
        return self.kind in ("site", "prolific")

    @property
    def site_url(self) -> str:
        """Where workers reach the site."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return (self.public_url or f"http://{host}:{self.port}").rstrip("/")

    @property
    def is_paid(self) -> bool:
        return bool(self.reward(1) or self.bonus)

    @property
    def poll_interval(self) -> float:
        if self.starts_prolific_stand_in:
            return self.poll_seconds or 0.2
        return self.poll_seconds or {"sandbox": 0.05, "site": 1, "prolific": 10}.get(self.kind, 30)

    def reward(self, answers: int) -> int:
        """Cents for a task. A tiny one still pays for the time spent on its instructions."""
        floor = 5 * self.reward_per_answer if self.min_reward is None else self.min_reward
        return math.ceil(100 * max(answers * self.reward_per_answer, floor))

    @property
    def bonus_cents(self) -> int:
        return int(self.bonus * 100)


class Settings(Table):
    title: str = Field(min_length=1, max_length=300)
    budget: Money = Decimal(0)
    criteria: list[CriterionSettings] = Field(min_length=1, max_length=MAX_CRITERIA)
    strategy: StrategySettings = Field(default_factory=StrategySettings)
    tasks: TaskSettings = Field(default_factory=TaskSettings)
    marketplace: MarketSettings = Field(default_factory=MarketSettings)

    @field_validator("criteria")
    @classmethod
    def _criteria_differ(cls, criteria: list[CriterionSettings]) -> list[CriterionSettings]:
        for part in ("id", "question"):
            texts = [getattr(criterion, part).lower() for criterion in criteria]
            if twice := next((text for text in texts if texts.count(text) > 1), None):
                raise ValueError(f"two criteria have the {part} {twice!r}; give each its own")
        return criteria

    @model_validator(mode="after")
    def _paid_work_has_a_budget(self) -> Self:
        if self.marketplace.is_paid and "budget" not in self.model_fields_set:
            raise ValueError("`budget` is missing. Add it: only unpaid volunteers need none")
        return self

    @model_validator(mode="after")
    def _a_place_holds_a_task(self) -> Self:
        terms = self.marketplace
        if terms.kind == "prolific" and terms.answers_per_place < self.tasks.size:
            raise ValueError("marketplace.answers_per_place must be at least tasks.size")
        return self

    @property
    def budget_cents(self) -> int:
        return int(self.budget * 100)

    @property
    def criterion_list(self) -> list[Criterion]:
        return [Criterion(c.id, c.question, c.exclude_on, c.guidance) for c in self.criteria]

    @property
    def rules_checksum(self) -> int:
        """Changes whenever the same answers could lead to other decisions."""
        sides = [(c.id, c.exclude_on) for c in self.criteria]
        rules = (sides, self.strategy.model_dump(), self.tasks.min_seconds_per_answer)
        return zlib.crc32(repr(rules).encode())


TableT = TypeVar("TableT", bound=Table)


def parse_toml(text: str, source: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text, parse_float=Decimal)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{source} is not valid TOML: {error}. Text needs straight double quotes, and "
            "numbers a decimal point and no currency sign."
        ) from None


def validate(model: type[TableT], values: Mapping[str, Any], source: str) -> TableT:
    """Build `model`, or raise one error that lists every wrong setting with its cure."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = [_explain(model, problem) for problem in _causes(error)]
        raise InputError(f"{source}: " + f"\n{source}: ".join(problems)) from None


def _causes(error: ValidationError) -> list[Mapping[str, Any]]:
    """The problems, less "too short" for a list that only lost its wrong items."""
    found = error.errors()
    parents = {problem["loc"][:-1] for problem in found}
    return [p for p in found if p["type"] != "too_short" or p["loc"] not in parents]


def setting_names(model: type[BaseModel], prefix: str = "") -> Iterator[str]:
    for name, field in model.model_fields.items():
        inner = getattr(field.annotation, "__args__", [field.annotation])[0]
        yield prefix + name
        if isinstance(inner, type) and issubclass(inner, BaseModel):
            yield from setting_names(inner, f"{prefix}{name}.")


def _explain(model: type[Table], problem: Mapping[str, Any]) -> str:
    path = problem["loc"]
    place = "".join(f"[{p + 1}]" if isinstance(p, int) else f".{p}" for p in path).lstrip(".")
    if problem["type"] == "missing":
        return f"`{place}` is missing. Add it."
    if problem["type"] == "extra_forbidden":
        typed = ".".join(part for part in path if isinstance(part, str)).lower()
        names = list(setting_names(model))
        misplaced = [name for name in names if name.split(".")[-1] == typed.split(".")[-1]]
        nearest = difflib.get_close_matches(typed, misplaced or names, n=1, cutoff=0)[0]
        return f"`{place}` is not a setting. Did you mean `{nearest}`?"
    if problem["type"] == "value_error":
        return f"in `{place}`, " * bool(place) + f"{problem['ctx']['error']}."
    if problem["type"] == "model_type" or (path, problem["type"]) == (("criteria",), "list_type"):
        header = "[[criteria]]" if path[0] == "criteria" else f"[{place}]"
        return f"`{place}` has settings of its own. Put them under a line that says {header}."
    if problem["type"] == "string_pattern_mismatch" and path[-1] == "id":
        return f"`{place}` may hold only letters, digits, - and _."
    return f"`{place}` is {str(problem['input'])[:60]!r}. {problem['msg']}."
