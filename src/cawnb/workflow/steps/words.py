from cawnb.study.training.weighing import weigh_each
from cawnb.table.dataset import Dataset
from cawnb.workflow.steps.records import read_record, write_records


def weigh_words(dataset: str, folds: str, output: str) -> None:
    write_records(output, weigh_each(Dataset.load(dataset, with_texts=True), read_record(folds)))
