"""The config schema: the source of the defaults, validation, JSON schema and reference page."""

import codecs
import unicodedata
from dataclasses import fields, replace
from itertools import product
from math import prod
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    ValidationError,
    ValidationInfo,
    WithJsonSchema,
    field_validator,
    model_validator,
)

from cawnb.config.classifiers import (
    check_classifier,
    default_entry,
    is_classifier,
    path_or_classifier,
    require_extra,
    typed_parameters,
)
from cawnb.config.yaml_text import MOST_VALUES
from cawnb.errors import listing, quoted, suggestion
from cawnb.evaluate.goals import CONFIDENCE, Goal
from cawnb.evaluate.metrics import METRICS
from cawnb.features.scaling import MOST_TIMES
from cawnb.learners.bayes import BinCount, Discretizer, WeightSolver
from cawnb.learners.learner import Count, Penalty, ScalerName
from cawnb.learners.logistic import LearningRate, Times
from cawnb.learners.methods import INCUMBENT, METHODS, Variant
from cawnb.learners.scorecard.learner import CardSize
from cawnb.learners.smooth.learner import Interactions
from cawnb.storage import is_model_file
from cawnb.study.design import StudyDesign
from cawnb.study.training.tuning import GRID
from cawnb.table.collections import IMBLEARN_NAMES
from cawnb.table.options import Limits, ReadingOptions

MOST_COMBINATIONS = 1000
DEFAULT_METHODS = (
    "nb",
    "logistic",
    "wanbia-cll",
    "wanbia-mse",
    "cawnb-cll",
    "cawnb-mse",
    "cawnb-smooth",
)


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _as_text(value: Any) -> Any:
    return str(value) if isinstance(value, int | float) else value


def _separator(text: str) -> str:
    names = {
        "tab": "\t",
        "\\t": "\t",
        "space": " ",
        "whitespace": " ",
        "comma": ",",
        "semicolon": ";",
    }
    separator = names.get(text.lower(), text)
    if len(separator) != 1 or not separator.isascii() or separator in "\"'\r\n\0":
        raise ValueError(f"expected one character in quotes, `tab` or `space`, not {quoted(text)}.")
    return separator


def _encoding(name: str) -> str:
    try:
        "".encode(name)
        return codecs.lookup(name).name
    except LookupError:
        raise ValueError(f"{quoted(name)} is unknown. Try utf-8, utf-16, cp1252 or gbk.") from None


def _metric(name: str) -> str:
    ranked = [key for key, metric in METRICS.items() if metric.direction]
    if name not in ranked:
        raise ValueError(f"methods cannot be ranked by {quoted(name)}. {suggestion(name, ranked)}")
    return name


def _imblearn_name(name: str) -> str:
    if name != "all" and name not in IMBLEARN_NAMES:
        hint = suggestion(name, ["all", *IMBLEARN_NAMES])
        raise ValueError(f"imbalanced-learn has no dataset {quoted(name)}. {hint}")
    return name


def _boolean_or_column(value: Any) -> Any:
    """Convert `true` and `false`, which arrive as text, so that they do not name columns."""
    return {"true": True, "false": False}.get(str(value).lower(), value)


def _header(value: Any) -> Any:
    if type(value) is int and value < 1:
        raise ValueError("expected `true`, `false`, or a line number from 1.")
    return value


Text = Annotated[str, BeforeValidator(_as_text, json_schema_input_type=str | float | bool)]
Place = Annotated[Text, Field(min_length=1)]
# Seeds derive from names, so the different Unicode forms of an accent must be normalised.
Name = Annotated[Place, AfterValidator(lambda name: unicodedata.normalize("NFC", name))]
Fraction = Annotated[float, Field(ge=0, le=1)]
Grid = Annotated[
    list[Fraction],
    BeforeValidator(_as_list),
    Field(min_length=1),
    AfterValidator(lambda values: sorted(set(values))),
]
Scoring = Annotated[str, AfterValidator(lambda scoring: str(Goal.parse(scoring)))]
ColumnReference = int | str
Choices = Annotated[
    dict[str, Annotated[list[Any], BeforeValidator(_as_list), Field(min_length=1)]],
    Field(min_length=1),
    AfterValidator(typed_parameters),
]
Classifier = Annotated[Any, AfterValidator(path_or_classifier), WithJsonSchema({"type": "string"})]
Labels = Annotated[list[Text], BeforeValidator(_as_list, json_schema_input_type=list[Text] | Text)]
ColumnList = Annotated[
    list[ColumnReference],
    BeforeValidator(_as_list, json_schema_input_type=list[ColumnReference] | ColumnReference),
]


class Section(BaseModel):
    """A section of the config. Each field's docstring is its entry in the reference page."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False
    )


class CrossValidation(Section):
    """The cross-validation settings."""

    folds: Annotated[int, Field(ge=2)] | Literal["auto"] = 10
    """The number of stratified folds in each repeat. With `auto`, the default of `cawnb run`, it
    [follows the number of positives](statistics.md#how-many-folds)."""
    repeats: Annotated[int, Field(ge=1)] | Literal["auto"] = 10
    """The number of times that the rows are shuffled and split into folds. With `auto`, the default
    of `cawnb run`, it is 1 unless a small table has an `incumbent`."""
    folds_per_job: Annotated[int, Field(ge=1)] | Literal["auto"] = "auto"
    """The number of folds that one job trains. With `auto`, it depends on the size of the file. It
    never changes a result."""


class InputLimits(Section):
    """The limits on the size of the input."""

    rows: int = Field(default=Limits.rows, ge=1)
    """The maximum number of rows in one file."""
    columns: int = Field(default=Limits.columns, ge=1)
    """The maximum number of columns in one file."""
    cells: int = Field(default=Limits.cells, ge=1)
    """The maximum number of cells (rows times columns) in one file."""
    categories: int = Field(default=Limits.categories, ge=1)
    """The maximum number of categories in one column."""
    unpacked_bytes: int = Field(default=Limits.unpacked_bytes, ge=1)
    """The maximum uncompressed size, in bytes, of a table in an archive, a workbook or a Parquet
    file."""
    config_values: int = Field(default=MOST_VALUES, ge=1, exclude=True)
    """The maximum number of values in a config file, after its YAML aliases are expanded."""


class MethodEntry(Section):
    """A method to evaluate, with any settings that differ from its defaults."""

    name: Name
    """The method's name in the result tables. The default is the method's id."""
    method: str
    """The id of the method, from the table below."""
    discretizer: Discretizer | None = None
    """How numeric attributes are binned: `mdl` (the default), `quantile` or `uniform`."""
    bins: BinCount | None = None
    """The number of bins for the `quantile` or `uniform` discretizer. The default is 10."""
    solver: WeightSolver | None = None
    """The optimiser that fits the weights: `newton` (the default) or `lbfgs`, which the paper
    uses."""
    bounds: tuple[float, float] | None = None
    """The lower and upper bound of each weight. The default is `[0, 1]`."""
    l2: Penalty | None = None
    """The strength of the L2 (squared) penalty that is added to the summed objective. By default
    there is no penalty, except that `cawnb-smooth` uses 2 and `logistic-balanced` uses 0.5."""
    interactions: Interactions | None = None
    """The maximum number of interaction terms (joint tables and products). The default is 20, and
    grows to 60 on data with many rows. Set it to 0 for no interactions."""
    size: CardSize | None = None
    """The maximum number of conditions on a points card. The default is 10."""
    scoring: Scoring | None = None
    """The goal for this method, which overrides the dataset's `scoring`."""
    threshold: Fraction | Literal["auto"] | None = None
    """The decision threshold. `auto`, the default when there is a goal, fits a decision rule. A
    number fixes the threshold, and applies to the method's uncalibrated probability, or to the risk
    for an extension. With 0.5, only λ is tuned for the goal, as in the paper."""
    balance: Fraction | None = Field(None, alias="lambda")
    """A fixed λ for this method, which overrides the dataset's `lambda` and the grid. With 1,
    `cawnb-cll` is plain CAWNB."""
    scaler: ScalerName | None = None
    """How numeric attributes are scaled: `standard` (the default) or `minmax`."""
    times: Times | None = None
    """The highest power in the power expansion of the features. The default, 1, means no
    expansion."""
    learning_rate: LearningRate | None = None
    """The learning rate of mini-batch gradient descent. The default is 0.1."""
    batch_size: Count | None = None
    """The number of rows in each mini-batch. The default is 70."""
    epochs: Count | None = None
    """The number of epochs of mini-batch gradient descent. The default is 1000."""
    neighbours: Count | None = None
    """The number of nearest neighbours that SMOTE uses. The default is 5."""
    estimator: Classifier | None = None
    """The import path of your own scikit-learn classifier: of its class, of a function that returns
    one, or of an instance such as a pipeline. Give it instead of `method`."""
    features: Literal["scaled", "frame"] | None = None
    """The input that the classifier receives. `scaled` is imputed, scaled and one-hot encoded.
    `frame` is the DataFrame with its categories and missing values, and is the default for the
    boosting methods."""
    search: Choices | None = None
    """The hyperparameter values to choose among inside each training fold, such as `{l2: [0.5,
    8]}`. The keys are the method's settings, or a baseline's `params`."""
    vary: Choices | None = None
    """The settings or `params` of an ablation, such as `{l2: [0.5, 8]}`. Each combination becomes a
    method of its own, with a name such as `logistic (l2=0.5)`."""
    params: Annotated[dict[str, Any], AfterValidator(typed_parameters)] | None = None
    """The arguments for the classifier's constructor, or for the function that returns it. A name
    such as `tree__max_depth` sets a parameter of a pipeline's step."""

    @model_validator(mode="before")
    @classmethod
    def _expand_short_forms(cls, entry: Any) -> Any:
        if isinstance(entry, str):
            return {"name": entry, "method": entry}
        if is_classifier(entry):
            entry = {"estimator": entry}
        if not isinstance(entry, dict):
            return entry
        if "estimator" in entry:
            return default_entry(entry["estimator"], entry.get("params")) | entry
        return {"name": entry.get("method", "?")} | entry

    @field_validator("method")
    @classmethod
    def _check_method_exists(cls, method: str) -> str:
        if method not in METHODS:
            raise ValueError(f"there is no method {quoted(method)}. {suggestion(method, METHODS)}")
        return method

    @model_validator(mode="after")
    def _check_settings(self) -> Self:
        allowed = METHODS[self.method].settings
        for key in self.variant.settings:
            if key not in allowed:
                offer = listing(allowed)
                raise ValueError(f"{self.method} has no setting `{key}`. It takes: {offer}.")
        if self.scoring and Goal.parse(self.scoring).column:
            raise ValueError("a cost from a column goes in the dataset's `scoring`.")
        if needed := METHODS[self.method].needs:
            require_extra(self.method, needed)
        if self.vary:
            self.varied()
            return self
        if self.search:
            self._check_search()
            return self
        if self.method == "estimator" or self.params:
            check_classifier(self.variant.learner)
        if self.bounds and not self.bounds[0] < self.bounds[1]:
            raise ValueError("`bounds` must be [low, high], with low below high.")
        if self.bins and self.discretizer in (None, "mdl"):
            raise ValueError("`bins` needs `discretizer: quantile` or `discretizer: uniform`.")
        if self.name in METHODS and self.name != self.method:
            raise ValueError(f"{quoted(self.name)} is another method's id. Choose another `name`.")
        return self

    def _check_search(self) -> None:
        """Check that every combination in `search` is a valid method."""
        self._check_choices("search", self.search or {}, METHODS[self.method].options)
        for description, variant in self.variant.alternatives():
            self._with_settings(self.name, variant.settings, f"`search`, at {description}")

    def _check_choices(self, key: str, choices: dict[str, list], allowed: tuple[str, ...]) -> None:
        if prod(map(len, choices.values())) > MOST_COMBINATIONS:
            raise ValueError(f"`{key}` has over {MOST_COMBINATIONS} combinations. List fewer.")
        for setting in choices:
            if "params" not in allowed and setting not in allowed:
                hint = suggestion(setting, allowed)
                raise ValueError(f"`{key}`: {self.method} has no setting `{setting}`. {hint}")

    def _with_settings(self, name: str, settings: dict[str, Any], place: str) -> "MethodEntry":
        try:
            return MethodEntry(name=name, method=self.method, **settings)
        except ValidationError as error:
            problem = error.errors()[0]["msg"].removeprefix("Value error, ")
            raise ValueError(f"{place}: {problem}") from None

    def varied(self) -> list["MethodEntry"]:
        """Return an entry for each combination in `vary` or, without that, this one."""
        if not self.vary:
            return [self]
        allowed, entries = METHODS[self.method].settings, []
        self._check_choices("vary", self.vary, allowed)
        for values in product(*self.vary.values()):
            chosen = dict(zip(self.vary, values, strict=True))
            description = ", ".join(f"{key}={value}" for key, value in chosen.items())
            settings = self.variant.settings | {k: chosen[k] for k in chosen if k in allowed}
            if params := {key: chosen[key] for key in chosen if key not in allowed}:
                settings["params"] = settings.get("params", {}) | params
            name = f"{self.name} ({description})"
            entries.append(self._with_settings(name, settings, f"`vary`, at {description}"))
        return entries

    @property
    def variant(self) -> Variant:
        excluded = {"name", "method", "estimator", "vary"}
        settings = self.model_dump(mode="json", by_alias=True, exclude=excluded, exclude_none=True)
        if self.estimator is not None:
            settings["estimator"] = self.estimator
        return Variant(self.name, self.method, settings)


class Tutorial(Section):
    """The settings for the figures of the logistic regression tutorial."""

    columns: tuple[ColumnReference, ColumnReference]
    """The two numeric columns to plot, by name or position."""
    times: int = Field(3, ge=2, le=MOST_TIMES)
    """The highest power in the power expansion of the second fit."""
    classes: tuple[str, str] | None = None
    """What the negative and the positive class mean, for the legends."""


class DatasetEntry(Section):
    """A dataset: where its file is, how to read it, and what to predict."""

    path: Place | None = None
    """The path of the data file. With a `*`, each file that matches is a dataset, named by its
    stem."""
    url: str | None = Field(None, pattern=r"^https?://")
    """The URL from which the file is downloaded if there is no `path`, or if `download` is true."""
    openml: int | None = Field(None, ge=1)
    """The id of a dataset on OpenML, which scikit-learn fetches. Its default target comes last, and
    is the default `target`."""
    imblearn: Annotated[str, AfterValidator(_imblearn_name)] | None = None
    """The name of a dataset in imbalanced-learn's collection, which that library fetches, or `all`
    for each of them under its own name. It needs no `target`."""
    member: Place | None = None
    """The file to read inside an archive, or the sheet to read in a workbook."""
    sha256: Annotated[str, AfterValidator(str.lower)] | None = Field(
        None, pattern="^[0-9a-fA-F]{64}$"
    )
    """The SHA-256 checksum of the download or of its `member`. The file at `path` is not checked
    against it."""
    columns: list[Name] = []
    """The column names for a file that has no header."""
    target: ColumnReference
    """The column to predict, by name or by position (0 is the first, and -1 is the last)."""
    positive: Labels = []
    """The label or labels of the positive class. The default is the rarer of two labels. With
    `each`, every label in turn is the positive class, in a dataset named `<name>-<label>`."""
    negative: Labels = []
    """The label or labels of the negative class. The default is every other label. Rows whose label
    is in neither class are left out."""
    drop: ColumnList = []
    """The columns to leave out."""
    keep: ColumnList = []
    """The columns that you confirm are [known at prediction time](study-design.md#leakage), so
    that they are kept however well they predict the target, and even if they look like
    identifiers. No other key confirms this."""
    nominal: Literal["all"] | ColumnList = []
    """The columns to treat as categorical, or `all`."""
    numeric: ColumnList = []
    """The columns to treat as numeric. A date becomes a number of days."""
    text: ColumnList = []
    """The columns of [free text](text-and-dates.md) to learn from."""
    calendar: ColumnList = []
    """The date or timestamp columns whose [hour, weekday and month](text-and-dates.md#calendar) are
    used as attributes. One of them may also be the `time` column."""
    increasing: ColumnList = []
    """The numeric attributes with an increasing monotonic constraint: as the value grows, the risk
    may [only rise](models.md#directions)."""
    decreasing: ColumnList = []
    """The numeric attributes with a decreasing monotonic constraint: as the value grows, the risk
    may only fall."""
    group: Annotated[StrictBool | ColumnReference | None, BeforeValidator(_boolean_or_column)] = (
        None
    )
    """A column, such as a patient id, that groups rows which must stay in the same fold. It is
    never used as an attribute. Without it, [repeated entities and
    duplicates](study-design.md#leakage) are detected automatically. Set it to `false` to declare
    that the rows are independent."""
    guards: Literal["apply", "report"] = "apply"
    """With `report`, the [guards against leakage](study-design.md#leakage) write their notes, and
    never stop, regroup, reweight, pool or drop. Use it to run a published benchmark as it is."""
    fold: ColumnReference | None = None
    """A column that assigns each row to a fold, instead of random splits."""
    time: ColumnReference | None = None
    """A column of dates or numbers that orders the rows in time. Each fold, including the inner
    folds, is tested on a later period than it is trained on. The column is never used as an
    attribute."""
    test: Place | None = None
    """The path or URL of a separate test file. It is scored once, by the model that is fitted on
    all of the training file."""
    weight: ColumnReference | None = None
    """A column of row weights, which are used in training and in the metrics. A weight of 2 counts
    the row twice, but a row is never split between folds."""
    counts: ColumnReference | None = None
    """A column that says how many cases each row stands for. The cases are split across folds as if
    each had its own row."""
    follow_up: ColumnReference | None = None
    """For [an outcome that takes time](horizon.md), the column that holds the time to the event or
    to the last contact. It requires `horizon`, and is never used as an attribute."""
    horizon: float | None = Field(None, gt=0)
    """The time within which an event counts as positive, in the unit of `follow_up`."""
    censored: Labels = []
    """With `horizon`, the labels that mean "no event yet". If the target has two labels, the
    default is the one that is not positive. Any other label is a competing event."""
    incumbent: ColumnReference | None = None
    """[What is in use today](incumbent.md), to compare the methods with. It is either a column of
    scores, grades or decisions, which is never used as an attribute, or a model file whose name
    ends in `.json`."""
    subgroups: ColumnList = []
    """The columns by whose values the results are broken down. They may be attributes or dropped
    columns."""
    missing_as_category: bool = False
    """Whether to treat a missing value as a category of its own. Use it when the fact that a value
    is missing is informative."""
    balance: Fraction | Literal["auto"] = Field("auto", alias="lambda")
    """The value of λ in the headline tables. `auto` [chooses it](method.md#choosing-λ) from
    `lambdas` inside each training fold. For the extension methods, λ [stands for a
    threshold](models.md#λ)."""
    scoring: Scoring | None = None
    """The [goal](goals.md) that every method is tuned for: `f1`,
    `g_measure`, `g_mean`, `f2`, `cost=20`, `cost=<column>`, `top=2%`, `top=100`, `recall>=0.9`,
    `precision>=0.8`, `average_precision`, `roc_auc` or `log_loss`. The default goal is F1, unless
    `lambda` is fixed."""
    confidence: float = Field(CONFIDENCE, ge=0.5, lt=1)
    """The confidence level with which a [minimum recall or
    precision](goals.md#a-minimum-recall-or-precision) must hold on new data."""
    tutorial: Tutorial | None = None
    """The settings for the logistic regression tutorial. If they are given, its figures are drawn
    for this dataset."""

    separator: Annotated[str, AfterValidator(_separator)] | None = None
    """The field separator: one character, `tab`, or `space` for runs of spaces. It is detected by
    default."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, `'.'` or `','`, which decides how an ambiguous number such as `1,234` is
    read. It is detected by default."""
    encoding: Annotated[str, AfterValidator(_encoding)] | None = None
    """The text encoding, such as `utf-8`, `cp1252` or `gbk`. It is detected by default."""
    header: Annotated[bool | int | None, BeforeValidator(_header)] = None
    """Whether the file has a header: `true`, `false`, or the number of the line that holds the
    column names, counted from 1. It is detected by default."""
    missing: dict[ColumnReference, Labels] | Labels = []
    """Additional markers of a missing value, such as `-999` or `unknown`. A mapping such as
    `{bureau: [0]}` gives markers for one column only."""
    not_missing: Labels = []
    """The standard missing-value markers, such as `NA`, that are real values in this dataset."""
    match_case: bool = False
    """Whether categories that differ only in case, such as the genotypes `AA` and `Aa`, are kept
    distinct."""

    @property
    def goal(self) -> str | None:
        """The goal to tune for, or None if nothing is tuned, as in the paper."""
        return self.scoring or ("f1" if self.balance == "auto" else None)

    @property
    def is_reweighed(self) -> bool:
        """Whether each fold must weigh words, or rows for censoring, anew."""
        return bool(self.text) or self.horizon is not None

    @property
    def address(self) -> str | None:
        """Where the table can be fetched: its URL, or a form such as `openml:31`."""
        if self.openml:
            return f"openml:{self.openml}"
        return f"imblearn:{self.imblearn}" if self.imblearn else self.url

    @property
    def model_in_use(self) -> str | None:
        """The path of the incumbent if it is a model file, or else None."""
        return str(self.incumbent) if is_model_file(self.incumbent) else None

    @property
    def reading(self) -> dict[str, Any]:
        """The keys that say how to read the table."""
        keys = self.model_dump(include={field.name for field in fields(ReadingOptions)})
        if self.model_in_use:
            del keys["incumbent"]
        if isinstance(self.missing, dict):
            keys["column_missing"] = keys.pop("missing")
        return keys | {"amount": Goal.parse(self.goal or "f1").column, "is_tuned": bool(self.goal)}

    @model_validator(mode="before")
    @classmethod
    def _default_to_the_collections_target(cls, entry: Any) -> Any:
        is_in_collection = isinstance(entry, dict) and entry.keys() & {"openml", "imblearn"}
        return {"target": -1} | entry if is_in_collection else entry

    @model_validator(mode="after")
    def _check_key_combinations(self) -> Self:
        sources = [self.path or self.url, self.openml, self.imblearn]
        if not any(sources):
            raise ValueError("give the file's `path`, or its `url`, `openml` or `imblearn`.")
        if sum(map(bool, sources)) > 1:
            raise ValueError("`openml` and `imblearn` each replace `path` and `url`. Keep one.")
        if self.sha256 and (self.openml or self.imblearn):
            raise ValueError("`sha256` is for a `url`. The library checks what it fetches.")
        if self.group is True:
            raise ValueError("`group` needs a column, or `false`. Without it, groups are detected.")
        if (self.follow_up is None) != (self.horizon is None):
            raise ValueError("`follow_up` and `horizon` go together. Give both, or neither.")
        if self.censored and self.horizon is None:
            raise ValueError("`censored` needs `follow_up` and `horizon`. Give those too.")
        if self.time is not None and self.fold is not None:
            raise ValueError("`time` and `fold` both give the folds. Keep one.")
        if self.test and self.test in (self.path, self.url):
            raise ValueError("`test` is the training file itself. Name a separate file.")
        return self


def require_distinct_names(names: list[str], kind: str) -> None:
    # Names become file names, and many file systems ignore case.
    seen = set()
    for name in names:
        if name.strip().casefold() in seen:
            raise ValueError(f"the {kind} name {quoted(name)} is used twice. Give each its own.")
        seen.add(name.strip().casefold())


class Config(Section):
    """The configuration of a run."""

    name: Name = "experiment"
    """The prefix of the name of each result version."""
    seed: int = 0
    """The seed from which every random choice is derived."""
    output: Place = "results"
    """The folder for results, intermediate files and logs."""
    download: bool = False
    """Whether to download each dataset from its `url` even if its `path` exists."""
    cv: CrossValidation = CrossValidation()
    """The cross-validation settings, which are described below."""
    lambdas: Grid = list(GRID)
    """The grid of λ values. The value 1 and each dataset's `lambda` are always trained too."""
    thresholds: Grid = list(GRID)
    """The thresholds at which naive Bayes is scored. The threshold 0.5 is always scored too."""
    methods: Annotated[
        list[MethodEntry], BeforeValidator(_as_list, json_schema_input_type=list[str | MethodEntry])
    ] = Field(list(DEFAULT_METHODS), min_length=1, validate_default=True)
    """The methods to evaluate, as ids or as named variants, which are described below."""
    metrics: Annotated[
        list[Annotated[str, AfterValidator(_metric)]],
        BeforeValidator(_as_list),
        Field(min_length=1),
        AfterValidator(lambda names: list(dict.fromkeys(names))),
    ] = ["f1", "g_mean", "roc_auc", "average_precision"]
    """The [metrics](results.md#scores) that are [compared across datasets](comparing.md)."""
    reference: Name | None = None
    """The method that is tested against the others across datasets. The default is your first
    `estimator`, or else `cawnb-cll`, or else the first method."""
    on_failure: Literal["stop", "record"] = "stop"
    """What happens if a method raises an exception on a dataset. With `record`, it leaves a
    [marked gap](comparing.md#gaps), and the rest is published."""
    figures: Literal["auto", "all", "summary"] = "auto"
    """Which figures are saved as files. `summary` draws only those that span the datasets, and any
    `tutorial`. `all` draws each dataset's too, and `auto` does so for up to 20 datasets."""
    limits: InputLimits = InputLimits()
    """The limits on the size of the input, which are described below."""
    defaults: dict[str, Any] = Field({}, exclude=True)
    """The dataset keys for every dataset that does not set them."""
    datasets: dict[Name, DatasetEntry] = Field(min_length=1)
    """The datasets, each under its name. Their keys are described below."""

    @model_validator(mode="before")
    @classmethod
    def _apply_defaults(cls, config: Any) -> Any:
        defaults, datasets = config.get("defaults"), config.get("datasets")
        if not (isinstance(defaults, dict) and isinstance(datasets, dict)):
            return config
        completed = {
            name: defaults | entry if isinstance(entry, dict) else entry
            for name, entry in datasets.items()
        }
        return config | {"datasets": completed}

    @field_validator("methods")
    @classmethod
    def _expand_methods(cls, entries: list[MethodEntry]) -> list[MethodEntry]:
        methods = [method for entry in entries for method in entry.varied()]
        require_distinct_names([entry.name for entry in methods], "method")
        return methods

    @field_validator("reference")
    @classmethod
    def _reference_is_a_method(cls, name: str | None, info: ValidationInfo) -> str | None:
        names = [entry.name for entry in info.data.get("methods", ())]
        if name and names and name not in names:
            raise ValueError(f"`methods` has no {quoted(name)}. {suggestion(name, names)}")
        return name

    @field_validator("datasets")
    @classmethod
    def _datasets_differ(cls, datasets: dict[str, DatasetEntry]) -> dict[str, DatasetEntry]:
        require_distinct_names(list(datasets), "dataset")
        return datasets

    @model_validator(mode="after")
    def _check_incumbent_name_is_free(self) -> Self:
        is_taken = any(entry.name.casefold() == INCUMBENT for entry in self.methods)
        if is_taken and any(entry.incumbent is not None for entry in self.datasets.values()):
            raise ValueError("the name 'incumbent' is that key's. Give the method another `name`.")
        return self

    @property
    def reference_method(self) -> str:
        """The name of the method that is tested against the others across datasets."""
        own = [entry.name for entry in self.methods if entry.estimator is not None]
        papers = [entry.name for entry in self.methods if entry.name == "cawnb-cll"]
        return self.reference or [*own, *papers, self.methods[0].name][0]

    def design_of(self, name: str) -> StudyDesign:
        """Return a dataset's study design.

        Each method receives the dataset's goal and its handling of missing values.
        """
        entry = self.datasets[name]
        missing_setting = {"missing_as_category": True} if entry.missing_as_category else {}
        variants = []
        for method in self.methods:
            variant = replace(method.variant, settings=method.variant.settings | missing_setting)
            variants.append(variant.with_goal(entry.goal, entry.confidence))
        return StudyDesign(
            name,
            self.seed,
            variants,
            self.lambdas,
            entry.balance,
            self.thresholds,
            entry.goal,
            entry.confidence,
            is_published=entry.guards == "report",
        )

    def options_of(self, name: str) -> ReadingOptions:
        """Return the options for reading a dataset's file."""
        limits = Limits(**self.limits.model_dump())
        return ReadingOptions(**self.datasets[name].reading, limits=limits)

    def as_written(self) -> dict[str, Any]:
        """Return the config as JSON values, with defaults filled in, that load as this config."""
        plain = self.model_dump(mode="json", by_alias=True, exclude_none=True)
        for name, entry in plain["datasets"].items():
            plain["datasets"][name] = {key: value for key, value in entry.items() if value != []}
        return plain
