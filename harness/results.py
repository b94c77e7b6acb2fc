"""What a run found: aggregates only, as stored in `results.json`."""

import csv
import io
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, ValidationError

from harness.cache import write_atomically
from harness.errors import InputError

if TYPE_CHECKING:
    import polars

FORMAT = 1
Status = Literal["ok", "failed", "not_applicable"]

FLAGS = {
    "simulated": "The data is simulated: these figures say nothing about real people.",
    "same-session": (
        "Known and released data come from one sitting. Another day, device or fitting usually makes the attacker's "
        "job harder; more released data makes it easier."
    ),
    "same-recording": "The attacker holds the clean original of the released recording, or other pieces of it.",
    "assumes-independence": "The figure takes being matched and being unique in the population for independent.",
    "partial": "Attacks were left out, or given fewer replays or shadow models than usual, so the risk may be higher.",
    "inconclusive": "The attacks that ran did not beat luck even on undefended data, so a low risk here shows nothing.",
    "within-person": "A task was tested on the people whom it was trained on, which overstates its utility.",
    "own-scaling": (
        "Each person's windows were scaled by their own statistics. That uses the test person's whole recording, "
        "without its labels, and counts on it holding a usual mix of classes."
    ),
    "repeatable": (
        "Training draws no randomness, so someone with everyone's data can train on subsets until the model matches. "
        "Take membership as certain, whatever these attacks reach."
    ),
    "no-window-guarantee": "Scaling by a person's statistics ties their windows together, so only a person's ε holds.",
    "development": "Only the development split's people took part. Tune on this, and publish a run on everyone.",
    "subsample": "Only a part of the data was attacked, which understates the risk.",
    "chosen": (
        "This setting was chosen by its utility on this very data. That flatters the utility a little, and no ε covers "
        "the choice."
    ),
    "aggregate": "No individual records are released, so there is none to name. It is tested for membership instead.",
    "suppressed": "The defense withheld some people. Risk is among those released; the others cost utility.",
}


class Estimate(BaseModel):
    """A figure and its 95% interval."""

    value: float
    low: float
    high: float


class Row(BaseModel):
    """One line of `results.csv`."""

    defense: str
    defense_params: dict[str, Any]
    kind: Literal["attack", "task", "summary"]
    plugin: str = ""
    plugin_params: dict[str, Any] = {}
    knowledge: Literal["naive", "informed", ""] = ""
    setting: dict[str, Any] = {}
    metric: str
    value: float | None = None
    low: float | None = None
    high: float | None = None
    n: int | None = None
    status: Status = "ok"
    flags: list[str] = []
    chance: float | None = None  # what guessing scores on this metric
    note: str = ""  # why a cell failed or does not apply; the unit of an ε


class Privacy(BaseModel):
    """A defense's formal guarantee."""

    epsilon: float
    unit: str
    epsilon_person: float
    delta: float
    delta_person: float = 0.0
    not_covered: list[str]


class Inference(Estimate):
    """How well an attribute is told from the released signal of unseen people."""

    metric: str  # `accuracy` for a category, and `mae` for an amount
    baseline: float  # of always guessing the commonest category, or the mean
    people: int
    attack: str = ""

    @property
    def sign(self) -> int:
        """1 if a higher figure reveals more, and -1 if a lower one does."""
        return 1 if self.metric == "accuracy" else -1

    @property
    def beats_baseline(self) -> bool:
        return min(self.sign * self.low, self.sign * self.high) > self.sign * self.baseline


class Faced(BaseModel):
    """One attack on one defense, at its best aid and setting. Only attacks on identity have figures."""

    label: str
    attack: str
    attack_params: dict[str, Any]  # with `repeats`, if it ran on fewer seeds
    knowledge: Literal["naive", "informed"]
    status: Status
    rank1: Estimate | None = None
    held_out: Estimate | None = None  # on the people outside the development split, if there are enough
    without_groups: list[float] = []  # that figure with each group of people left out, to pair it with others


class Standing(BaseModel):
    """One defense's line on a board. An unranked one has no `rank` and no `risk`, and `note` says why."""

    label: str  # the defense with its parameters, for people to read
    defense: str
    defense_params: dict[str, Any]
    undefended: bool
    status: Status
    note: str = ""
    rank: int | None = None
    risk: Estimate | None = None
    strongest_attack: str = ""  # such as "features (informed)"
    setting: dict[str, Any] = {}  # the swept protocol values at which the risk is highest
    chance: float | None = None
    risk_by_luck: float | None = None
    p_value: float | None = None  # how often shuffled identities reach this risk
    people: int | None = None
    suppressed: int = 0
    utility: Estimate | None = None  # the share of undefended utility kept, averaged over tasks
    utility_without_groups: list[float] = []  # as in `Faced`
    faced: list[Faced] = []
    steps: list[dict[str, Any]] = []  # each with its name, and the parameters that are not at their defaults
    tasks: dict[str, Estimate] = {}  # each task's main metric, keyed like "activity macro_f1"
    baselines: dict[str, float] = {}  # what always giving the commonest answer scores, for those that are accuracies
    lost: list[str] = []  # the tasks that keep under half of their undefended score
    donors: Estimate | None = None  # the AUC with which the people whom it learned from are told from others
    inferred: dict[str, Inference] = {}  # by attribute, at the attack that reveals most
    privacy: Privacy | None = None
    pareto: bool = False
    flags: list[str] = []


class Board(BaseModel):
    """Defenses from lowest risk to highest, under one threat model."""

    title: str
    standings: list[Standing]


class Membership(BaseModel):
    """How well the strongest attacks tell members from others, and the most that a guarantee allows."""

    auc: Estimate
    tpr: Estimate  # at a false positive rate of 1%
    attack: str  # the one with that AUC
    auc_bound: float | None = None
    tpr_bound: float | None = None


class MembershipLine(BaseModel):
    """One defense of something that holds no individual records. `note` says why a figure is missing."""

    label: str
    defense: str
    defense_params: dict[str, Any]
    undefended: bool
    status: Status = "ok"
    note: str = ""
    figures: dict[str, Estimate] = {}  # of utility, by metric
    by_seed: list[float] = []  # the accuracy
    membership: dict[str, Membership] = {}  # by unit: `person` and `window`
    privacy: Privacy | None = None
    audit: float | None = None  # a lower bound on ε
    audited: str = ""  # the unit of that ε
    flags: list[str] = []


class MembershipBoard(BaseModel):
    """From no guarantee to the strongest."""

    published: str  # a model's task, with its parameters
    is_model: bool = True  # or else an aggregate of the data
    lines: list[MembershipLine]


class Picture(BaseModel):
    """A map of the whole cohort."""

    task: str
    defense: str  # empty for the clean data
    defense_params: dict[str, Any] = {}
    rows: list[str]  # from the bottom; a hexadecimal digit a cell, for the root of its share of the fullest one


class Curve(BaseModel):
    """An open-set ROC: the true match rate reached at each false acceptance rate."""

    defense: str  # a standing's label
    attack: str  # as in `Standing.strongest_attack`
    setting: dict[str, Any]
    far: list[float]
    tmr: list[float]


class Mark(BaseModel):
    """One point of an analysis. It has no value where a cell failed."""

    x: float | str
    value: float | None = None
    low: float | None = None
    high: float | None = None
    n: int | None = None
    chance: float | None = None


class Analysis(BaseModel):
    """A table and a plot that show where the risk comes from."""

    title: str
    caption: str
    x_label: str
    y_label: str
    series: dict[str, list[Mark]]
    scale: Literal["rate", "number"] = "rate"


class Summary(BaseModel):
    """The first page of a steward's report. Its tables have the undefended data, and then the recommended defense."""

    recommended: str  # a standing's label, or empty
    released: str  # how much data was linked at a time
    recognised: Mark | None = None  # without a defense
    attackers: dict[str, list[Mark]]
    lengths: dict[str, list[Mark]]
    untested: list[str]


class Data(BaseModel):
    """The dataset, without anything that names a person or a file."""

    name: str
    digest: str  # of the loaded samples and their layout
    people: int
    sessions: int
    recordings: int
    hours: float
    kind: str
    units: str
    rate: float
    channels: int
    simulated: bool
    citation: str
    terms: str


class Results(BaseModel):
    """Everything that a run reports. `boards[0]` is the leaderboard; same-recording results may follow it."""

    format: int = FORMAT
    name: str
    verdict: str
    summary: Summary | None = None  # where the scenario has limits, or asks for `attackers`
    boards: list[Board]
    membership: list[MembershipBoard] = []
    rows: list[Row]
    curves: list[Curve] = []
    pictures: list[Picture] = []
    analyses: list[Analysis] = []
    flags: list[str] = []  # those that hold for the whole run
    notes: list[str] = []  # such as how many people the data could not score
    failures: list[str] = []  # one line for each failed cell
    data: Data
    other_data: dict[str, Data] = {}  # that of the `strangers` and of the `labeller`
    protocol: dict[str, Any]  # a swept value is a list
    limits: dict[str, float] = {}  # `risk`: the highest allowed; `utility`: the lowest
    plugins: list[dict[str, Any]] = []  # role, name, all parameters, source digest, package and citation of each
    recipe: dict[str, Any] = {}  # a scenario that gives these figures again, without what could name people or files
    bundled: str = ""  # the bundled scenario that was run, which holds the rest
    own_attacks: list[dict[str, Any]] = []  # the scenario's, whatever was added or left out
    hardware: str = ""
    seeds: list[int]
    versions: dict[str, str]
    started: str
    seconds: float
    cells_computed: int
    cells_cached: int

    @classmethod
    def load(cls, path: str | Path) -> Results:
        """Open a `results.json`, or the folder that holds one."""
        file = Path(path) / "results.json" if Path(path).is_dir() else Path(path)
        try:
            stored = json.loads(file.read_bytes())
            if isinstance(stored, dict) and stored.get("format", FORMAT) != FORMAT:
                raise InputError(f"{file}: written in format {stored['format']}; upgrade the harness to open it.")
            return cls.model_validate(stored)
        except ValidationError as error:
            raise InputError(f"{file}: not the results of a harness run.") from error
        except (OSError, ValueError) as error:
            raise InputError(f"{file}: cannot be read as results: {error}") from error

    def save(self, folder: str | Path) -> None:
        """Write `results.json`, `results.csv` and `report.html`."""
        from harness.report import render_page

        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / "results.json", self.model_dump_json(indent=1).encode())
        write_atomically(folder / "results.csv", self.to_csv().encode())
        write_atomically(folder / "report.html", render_page(self).encode())

    def to_csv(self) -> str:
        text = io.StringIO()
        writer = csv.DictWriter(text, list(Row.model_fields), lineterminator="\n")
        writer.writeheader()
        writer.writerows({column: inert(cell) for column, cell in row.items()} for row in self._flat_rows())
        return text.getvalue()

    def to_frame(self) -> polars.DataFrame:
        """The rows of `results.csv` as a data frame."""
        import polars

        return polars.DataFrame(self._flat_rows(), infer_schema_length=None)

    def _flat_rows(self) -> list[dict[str, Any]]:
        return [{column: _flat(cell) for column, cell in row} for row in self.rows]

    def __repr__(self) -> str:
        from harness.report import render_text

        return render_text(self)

    __str__ = __repr__

    def _repr_html_(self) -> str:
        from harness.report import render_fragment

        return render_fragment(self)


def _flat(cell: Any) -> Any:
    if isinstance(cell, dict):
        return json.dumps(cell, sort_keys=True, ensure_ascii=False)
    return ";".join(cell) if isinstance(cell, list) else cell


def inert(cell: Any) -> Any:
    """Keep a spreadsheet from reading text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
