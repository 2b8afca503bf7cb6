from pathlib import Path

from cawnb.evaluate.seeds import derive_seed
from cawnb.features.scaling import powers
from cawnb.learners.logistic import LogisticLearner
from cawnb.report import tutorial_figures as figures
from cawnb.report.fonts import light_font
from cawnb.storage import file_name
from cawnb.table.dataset import Dataset
from cawnb.workflow.job import running

name, times = snakemake.params.name, snakemake.params.tutorial["times"]
with running(snakemake) as job, light_font():
    data = Dataset.load(snakemake.input.dataset)
    folder = Path(job.output.part, "figures", file_name(name), "tutorial")
    figures.draw_sigmoid(folder / "sigmoid")
    figures.draw_data(data, name, folder / "data")
    shown = ", ".join(map(str, powers(times))) if times < 4 else f"up to {max(powers(times))}"
    fits = (("plain", 1, "plain features"), ("expanded", times, f"powers {shown}"))
    for kind, expansion, words in fits:
        learner = LogisticLearner("minibatch", times=expansion)
        seed = derive_seed(snakemake.params.seed, name, kind)
        fitted = learner.fit(data.sample, learner.preparation.fit(data.sample), [1.0], seed)
        title = f"{figures.shortened(name)}: {words}"
        if not fitted.converged[0]:
            title += " (not converged)"
        fit = figures.TutorialFit(title, fitted, len(data.sample) // learner.batch_size + 1)
        figures.draw_loss(fit, folder / f"loss-{kind}")
        figures.draw_predictions(data, fit, folder / f"predictions-{kind}")
