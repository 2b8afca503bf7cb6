"""The paper's page, rendered afresh, against the tables that lie beside it."""

import base64
import re
import shutil
import subprocess

import pandas as pd
import pytest
import yaml
from paper import ROOT
from project import built, contents, loans, read_table
from pypdfium2 import PdfDocument

import cawnb

FOUR = ["accuracy", "precision", "recall", "f1"]
OPEN_ALL = "document.querySelectorAll('details').forEach(own => own.open = true)"


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    """The default config, with a dataset of three classes and an outside classifier."""
    folder = tmp_path_factory.mktemp("extended")
    config = yaml.safe_load((ROOT / "config.yaml").read_text(encoding="utf-8"))
    for entry in config["datasets"].values():
        entry["path"] = str(ROOT / entry["path"])
    table = loans(rows=400)
    grade = table.pop("defaulted").where(lambda own: own == "yes", table.index % 2).astype(str)
    table.assign(grade=grade).to_csv(folder / "grades.csv", index=False)
    config["datasets"]["a_b & 5%"] = {"path": "grades.csv", "target": "grade", "positive": "yes"}
    lda = {"name": "lda", "estimator": "sklearn.discriminant_analysis.LinearDiscriminantAnalysis"}
    config |= {"methods": ["nb", "cawnb-cll", lda], "cv": {"folds": 5, "repeats": 1}}
    (folder / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    return built(folder / "config.yaml") / "latest"


@pytest.fixture(params=["paper", "extended"])
def version(request):
    return (
        request.getfixturevalue("paper_run")[0]
        if request.param == "paper"
        else request.getfixturevalue("extended")
    )


def table_of(version, name):
    return read_table(version / "tables" / f"{name}.csv")


def shown(locator):
    texts = locator.all_text_contents()
    return [float("nan" if text == "–" else text.replace("−", "-")) for text in texts]


def percent(values):
    return pytest.approx((100 * values).to_numpy().ravel().tolist(), abs=0.051, nan_ok=True)


def test_contents_lead_to_each_section_in_order(show, version):
    page = show(version / "report.html", 1280)
    links = page.locator("nav a")
    targets = [page.locator(link.get_attribute("href")).inner_text() for link in links.all()]
    assert targets == links.all_inner_texts()
    assert len(targets) == 10
    assert page.evaluate("document.body.scrollHeight") < 11_000


def test_tables_have_the_numbers_of_the_files(show, version):
    page, datasets = show(version / "report.html"), table_of(version, "datasets")
    positives = page.locator('[data-table="table-4.1"] td:nth-child(5)')
    assert shown(positives) == datasets.positives.tolist()
    assert shown(page.locator('[data-table="table-4.2"] data')) == percent(
        table_of(version, "table-4.2")[FOUR]
    )
    tuned = table_of(version, "table-4.2-tuned").sort_values("dataset", key=pd.notna, kind="stable")
    assert shown(page.locator('[data-table="table-4.2-tuned"] data')) == percent(tuned[FOUR])
    weights = table_of(version, "weights").query("dataset == 'yeast' and method == 'cawnb-cll'")
    cells = page.locator(".weights", has_text="yeast").locator("td:nth-child(2), td:nth-child(3)")
    assert shown(cells) == pytest.approx(weights.weight.tolist(), abs=0.0051, nan_ok=True)
    claims = table_of(version, "claims").query("claim == 'recall-higher' and dataset.isna()")
    assert shown(page.locator("#recall-higher data")) == percent(claims.estimate)


def test_figures_are_vector_and_the_tutorial_is_the_versions_own_and_in_order(show, version):
    page = show(version / "report.html")
    assert page.locator(".path").count() == len(table_of(version, "datasets"))
    assert page.locator(".hero svg").first.get_attribute("aria-label") == "Figure 4.1, yeast"
    images = page.locator("img").all()
    names = [image.get_attribute("data-file") for image in images]
    for name, image in zip(names, images, strict=True):
        embedded = base64.b64decode(image.get_attribute("src").partition(",")[2])
        assert embedded == (version / name).read_bytes()
    tutorial = [name.split("/")[-1] for name in names]
    assert (len(tutorial), tutorial[:2]) == (6, ["sigmoid.svg", "data.svg"])


def test_figure_4_2_has_the_means_of_table_4_2(show, version):
    means = table_of(version, "table-4.2").query("dataset.isna()")
    page = show(version / "report.html")
    for metric, chart in zip(FOUR, page.locator(".means figure").all(), strict=True):
        assert shown(chart.locator("text:not([class])")) == percent(means[metric])


def test_only_a_movement_beyond_the_noise_is_enlarged(show, paper_run):
    titles = show(paper_run[0] / "report.html").locator(".path .title").all_text_contents()
    assert [title for title in titles if "shaded" in title] == ["yeast: the shaded part"]


def test_weights_say_how_many_folds_used_them(show, paper_run):
    table = show(paper_run[0] / "report.html").locator(".weights", has_text="yeast")
    weights = table_of(paper_run[0], "weights").query(
        "dataset == 'yeast' and method == 'cawnb-cll'"
    )
    assert shown(table.locator("td:last-child")) == weights.folds.tolist()[::2]
    assert "λ = 0.5" in table.locator("thead").inner_text()


def test_slider_of_a_chosen_lambda_opens_at_its_row_of_table_4_2(show, extended):
    path = show(extended / "report.html").locator(".path", has_text="a_b & 5%")
    rows = table_of(extended, "table-4.2").query("dataset == 'a_b & 5%' and `lambda` == 'auto'")
    words = f"recall {100 * rows.recall.item():.1f}%, precision {100 * rows.precision.item():.1f}%"
    assert f"as each fold chose it: {words}" in path.locator(".step:visible").inner_text()


def test_lambda_rises_to_the_right_from_the_tables_value(show, version):
    slider = (
        show(version / "report.html").locator(".path", has_text="yeast").locator(".slider").first
    )
    summary = table_of(version, "summary").query("dataset == 'yeast' and method == 'cawnb-cll'")
    recall = summary[summary.threshold.astype(str) == "0.5"].set_index("lambda").recall
    for key, balance in (("Shift", "0.5"), ("ArrowRight", "0.6"), ("Home", "0")):
        slider.locator("input").press(key)
        words = f"λ = {balance}: recall {100 * recall[balance]:.1f}%"
        assert words in slider.locator(".step:visible").inner_text()


def test_claims_say_their_grounds_and_where_naive_bayes_is_perfect(show, paper_run):
    page = show(paper_run[0] / "report.html")
    on = {name: page.locator(".claims-on", has_text=f"On {name}") for name in ("hab", "hayes")}
    assert re.search(r"inconclusive.*but precision does not fall", on["hab"].text_content())
    assert on["hayes"].locator("tr", has_text="naive Bayes is already perfect").count() == 4
    finding = page.locator(".finding").inner_text()
    assert "2 hold, 0 fail and 3 are inconclusive" in finding
    failed = table_of(paper_run[0], "claims").query("method == 'cawnb-cll' and verdict == 'fails'")
    said = {name: int(n) for name, n in re.findall(r"On (\S+) alone, (\d)", finding)}
    assert said == failed.dataset.value_counts().to_dict()


def test_nothing_is_cut_off_on_a_phone(show, version):
    page = show(version / "report.html", 320)
    page.evaluate(OPEN_ALL)
    overflowing = "all => all.filter(own => own.getBoundingClientRect().right > 320).length"
    assert page.locator("td").evaluate_all(overflowing) == 0


def test_print_has_the_report_without_each_datasets_own_answer(show, paper_run):
    page = show(paper_run[0] / "report.html")
    page.emulate_media(media="print")
    pages = [own.get_textpage().get_text_range() for own in PdfDocument(page.pdf(format="A4"))]
    assert len(pages) <= 14
    assert "Table 4.2" in " ".join(pages)
    assert "How do I apply it" not in " ".join(pages)


@pytest.mark.parametrize(("name", "threshold"), [("table-4.2", "0.5"), ("table-4.2-tuned", "auto")])
def test_each_table_has_one_protocol_and_its_caption_says_which(extended, name, threshold):
    table = table_of(extended, name)
    summary = table_of(extended, "summary").query("threshold == @threshold")
    both = table.merge(summary, on=["dataset", "method", "lambda"], suffixes=("", " listed"))
    expected = (
        table.dropna(subset="dataset")
        if threshold == "0.5"
        else table.query("dataset == 'a_b & 5%'")
    )
    assert len(both) == len(expected)
    assert both.f1.tolist() == pytest.approx(both["f1 listed"].tolist())
    caption = (extended / "tables" / f"{name}.md").read_text(encoding="utf-8").splitlines()[0]
    assert ("threshold of 0.5" in caption, "threshold is tuned" in caption) == (
        threshold == "0.5",
        threshold == "auto",
    )
    means = table.dropna(subset="dataset").query("method == 'lda'").f1.mean()
    assert table.query("dataset.isna() and method == 'lda'").f1.item() == pytest.approx(means)


def test_equal_footing_equals_a_run_with_that_goal(extended):
    entry = yaml.safe_load((ROOT / "config.yaml").read_text(encoding="utf-8"))["datasets"]["yeast"]
    keys = {key: entry[key] for key in ("columns", "positive", "drop", "keep")}
    keys |= {"methods": ["nb", "cawnb-cll"], "balance": 0.5, "scoring": "f1", "name": "yeast"}
    study = cawnb.run(ROOT / entry["path"], "site", folds=5, repeats=1, n_jobs=1, **keys)
    tuned = table_of(extended, "table-4.2-tuned").query("dataset == 'yeast' and method != 'lda'")
    assert tuned.f1.tolist() == pytest.approx(study.tables["summary"].query("headline").f1.tolist())


def test_claims_follow_from_table_4_2_on_every_dataset(extended):
    table = table_of(extended, "table-4.2").fillna({"dataset": "mean"})
    claims = table_of(extended, "claims").fillna({"dataset": "mean"})
    ours, bayes = (
        table.query(rows).set_index("dataset")
        for rows in ("method == 'cawnb-cll' and `lambda` != '1'", "method == 'nb'")
    )
    for claim in ("recall-higher", "f1-higher", "accuracy-close"):
        metric, found = claim.split("-")[0], claims.query("claim == @claim").set_index("dataset")
        assert len(found) == 6
        assert found.estimate.to_dict() == pytest.approx((ours[metric] - bayes[metric]).to_dict())


def test_selections_give_each_folds_lambda_and_threshold(extended):
    chosen = table_of(extended, "selections").query(
        "dataset == 'a_b & 5%' and method == 'cawnb-cll'"
    )
    rows = pd.read_parquet(extended / "tables/predictions.parquet")
    rows = rows.query("dataset == 'a_b & 5%' and method == 'cawnb-cll'")
    caught = 0
    for _, own in chosen.iterrows():
        fold = rows[rows.fold == own.fold].groupby("lambda")
        auto, alone = fold.get_group("auto"), fold.get_group(f"{own.lambda_alone:g}")
        assert auto.probability.tolist() == fold.get_group(own["lambda"]).probability.tolist()
        assert auto.threshold.tolist() == pytest.approx([own.threshold] * len(auto))
        caught += alone.label[alone.probability >= 0.5].sum()
    row = table_of(extended, "table-4.2").query("dataset == 'a_b & 5%' and `lambda` == 'auto'")
    assert row.recall.item() == pytest.approx(caught / 100)


def test_version_reruns_from_its_published_config(extended, tmp_path):
    again = built(extended.resolve() / "config.yaml", output=str(tmp_path / "again")) / "latest"
    assert again.resolve().name == extended.resolve().name
    assert contents(again / "tables") == contents(extended / "tables")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex, with booktabs")
def test_latex_tables_compile_and_fit_the_page(version, tmp_path):
    tables = "".join(file.read_text() for file in sorted(version.glob("tables/*.tex")))
    preamble = (
        r"\documentclass{article}\usepackage[margin=1in]{geometry}\usepackage{booktabs,graphicx}"
    )
    (tmp_path / "a.tex").write_text(f"{preamble}\n\\begin{{document}}\n{tables}\\end{{document}}")
    log = subprocess.check_output(["pdflatex", "-halt-on-error", "a.tex"], cwd=tmp_path, text=True)
    assert not re.search("Overfull|too large", log)
    assert r"\textbf" in tables
