import pytest
from paper import ROOT

from cawnb.cli.entry import config_for
from cawnb.config.loading import load_config
from cawnb.config.reference import generated_files
from cawnb.errors import InputError

DATASET = "datasets:\n  a: {path: a.csv, target: y}\n"


def load(tmp_path, text, **overrides):
    (tmp_path / "c.yaml").write_text(text, encoding="utf-8")
    return load_config([tmp_path / "c.yaml"], overrides)


@pytest.mark.parametrize(
    "label", ["yes", "no", "on", "01", "1.0", "1", "1e3", "2024-01-01", "0x1F"]
)
def test_label_stays_as_typed(tmp_path, label):
    config = load(tmp_path, DATASET.replace("y}", f"y, positive: {label}}}"))
    assert config.datasets["a"].positive == [label]


def test_numbers_may_arrive_as_text_and_overrides_keep_other_keys(tmp_path):
    text = DATASET + "cv: {repeats: 3}\nmethods: [{method: logistic, l2: 1e-6}]"
    config = load(tmp_path, text, cv={"folds": "5"}, datasets={"a": {"target": "-1"}})
    assert (config.cv.folds, config.cv.repeats, config.methods[0].l2) == (5, 3, 1e-6)
    assert config.datasets["a"].target == -1


def test_paths_start_at_the_file_or_the_working_folder(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    assert load(tmp_path, DATASET).datasets["a"].path == str(tmp_path / "a.csv")
    assert load(tmp_path, DATASET).output == str(tmp_path / "here/results")
    assert load(tmp_path, DATASET + "output:").output == str(tmp_path / "here/results")
    assert load(tmp_path, DATASET + "output: out").output == str(tmp_path / "out")
    assert load(tmp_path, DATASET, output="out").output == str(tmp_path / "here/out")


def test_anchors_and_merges_work(tmp_path):
    config = load(tmp_path, "datasets:\n  a: &a {path: a.csv, target: y}\n  b: {<<: *a, target: z}")
    assert (config.datasets["b"].path, config.datasets["b"].target) == (
        str(tmp_path / "a.csv"),
        "z",
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sede: 1", "line 3: `sede`: unknown key. Did you mean 'seed'?"),
        ("cv: {fold: 3}", "Did you mean 'folds'?"),
        ("cv: {folds: 1}", "`cv.folds`: expected greater than or equal to 2"),
        ("cv: {folds_per_job: all}", "a valid integer or 'auto'"),
        ("lambdas: [0, 2]", "`lambdas.1`"),
        ("methods: [cawnb_cll]", "Did you mean 'cawnb-cll'?"),
        ("methods: [{estimator: sklearn.svm.SVD}]", "cannot be imported"),
        ("methods: [{estimator: numpy.ndarray}]", "not a scikit-learn classifier"),
        ("methods: [{method: svm-cost, params: {gama: 1}}]", "Did you mean 'gamma'?"),
        ("methods: [nb, nb]", "used twice"),
        ("methods: [{method: nb, epochs: 3}]", "nb has no setting `epochs`"),
        ("  a: {path: b.csv, target: y}", "line 3: 'a' is already used on line 2"),
        ("  A: {path: b.csv, target: y}", "used twice"),
        ("  b: {target: y}", "give the file's `path`"),
        ("  b: {path: b.csv}", "`datasets.b.target`: this is required"),
        ("  b: b.csv", "expected indented `key: value` lines"),
        ("\tseed: 1", "line 3: this is not valid YAML"),
    ],
)
def test_mistake_gets_one_message_with_its_place(tmp_path, text, message):
    with pytest.raises(InputError) as caught:
        load(tmp_path, DATASET + text)
    assert message in str(caught.value)
    assert "c.yaml" in str(caught.value)
    assert "\n" not in str(caught.value)


def test_alias_expansion_is_limited(tmp_path):
    levels = [f"k{i}: &k{i} [{', '.join([f'*k{i - 1}'] * 10)}]" for i in range(1, 10)]
    with pytest.raises(InputError, match="expand"):
        load(tmp_path, "\n".join(["k0: &k0 x", *levels]))


@pytest.mark.parametrize(
    "path", [ROOT / "config.yaml", *ROOT.glob("examples/*.yaml")], ids=lambda p: p.name
)
def test_shipped_config_is_valid_and_survives_being_written_out(path):
    config = load_config([path])
    assert load_config([], config.as_written()) == config


def test_schema_and_reference_page_follow_the_model():
    for path, content in generated_files(ROOT).items():
        assert path.read_text(encoding="utf-8") == content, "run python -m cawnb.config.reference"


def test_no_break_spaces_and_split_accents_are_forgiven(tmp_path):
    pasted = load(tmp_path, "name:\xa0e\u0301\n" + DATASET.replace(" ", "\xa0"))
    assert pasted == load(tmp_path, "name: é\n" + DATASET)


def test_limit_on_expansion_can_be_set(tmp_path):
    with pytest.raises(InputError, match="more than 5 values"):
        load(tmp_path, DATASET + "limits: {config_values: 5}")


def test_own_classifier_gets_typed_parameters(tmp_path):
    entry = "{estimator: sklearn.svm.SVC, params: "
    entry += "{C: 1e-2, shrinking: false, class_weight: {0: 0.5, 1: 2}}}"
    variant = load(tmp_path, f"{DATASET}methods: [{entry}]").methods[0].variant
    built = variant.learner.build(seed=7)
    assert (variant.name, built.C, built.shrinking, built.random_state) == ("SVC", 0.01, False, 7)
    assert built.class_weight == {0: 0.5, 1: 2}


@pytest.mark.parametrize("spelling", ["false", "False", "FALSE"])
def test_group_false_names_no_column_however_it_is_given(tmp_path, spelling):
    configs = (
        load(tmp_path, DATASET.replace("y}", f"y, group: {spelling}}}")),
        load(tmp_path, DATASET, datasets={"a": {"group": spelling}}),
        config_for(tmp_path / "a.csv", "y", None, [f"group={spelling}"]),
    )
    assert all(config.datasets["a"].group is False for config in configs)
    assert load(tmp_path, DATASET.replace("y}", "y, group: No}")).datasets["a"].group == "No"
    with pytest.raises(InputError, match="`group` needs a column, or `false`"):
        load(tmp_path, DATASET.replace("y}", "y, group: true}"))
