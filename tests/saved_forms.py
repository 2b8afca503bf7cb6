"""One table, saved in many ways."""

import bz2
import gzip
import io
import zipfile

import openpyxl
import pandas as pd
from reading import HEADER, ROWS, text_of

CSV = text_of()
FRAME = pd.read_csv(io.StringIO(CSV))
ARFF_HEAD = """% A comment, with 'a quote
@RELATION 'the loans'

@Attribute 'age' INTEGER
@attribute\tincome real % trailing comment
@attribute "city" { Oslo , 'Zürich',
   Lima}
@ATTRIBUTE paid{no,yes}
@DATA
"""
KEEL_HEAD = (
    "@relation loans\n@attribute age integer [20, 50]\n@attribute income real[0.0,1e4]\n"
    "@attribute city {Oslo, Zürich, Lima}\n@attribute paid {yes, no}\n"
    "@inputs age, income, city\n@outputs paid\n@data\n"
)


def edited(change, **how):
    return text_of([[change(cell) for cell in row] for row in ROWS], **how)


def zipped(**members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


CELLS = [HEADER, *FRAME.to_numpy().tolist()]
SAME = {
    "commas": CSV,
    **{f"separator {s!r}": text_of(separator=s) for s in (";", "\t", "|", " ", "   ", ", ", " | ")},
    "sep line": "sep=;\n" + text_of(separator=";"),
    "decimal commas": edited(lambda c: c.replace(".", ","), separator=";"),
    "decimal commas and spaces": edited(lambda c: c.replace(".", ","), separator=" ", header=None),
    "quoted decimal commas": edited(lambda c: '"' + c.replace(".", ",") + '"'),
    "space before quotes": edited(lambda c: f'"{c}"', separator=", "),
    "single quotes": edited(lambda c: f"'{c}'"),
    **{e: CSV.encode(e) for e in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")},
    "crlf": text_of(end="\r\n"),
    "cr": text_of(end="\r"),
    "no last line end": CSV.rstrip(),
    "title": "Loans, by city\n\n" + CSV,
    "padded title": "Loans,,,\nExported:,2024-01-31,,\n,,,\n" + CSV,
    "title without header": "Loans of 2024\n" + text_of(header=None),
    "comments": "# made by a script\n# " + CSV,
    "group names": "Person,,Place,\n" + CSV,
    "blank rows": "\n\n" + CSV.replace("yes\n", "yes\n\n  \n,,,\n"),
    "trailing separator": text_of(end=",\n"),
    "trailing separator on rows": ",".join(HEADER) + "\n" + text_of(header=None, end=",\n"),
    "empty columns": text_of(
        [["", *r[:2], "", *r[2:]] for r in ROWS], ["", *HEADER[:2], "", *HEADER[2:]]
    ),
    "no header": text_of(header=None),
    "numbered header": FRAME.set_axis(range(4), axis=1).to_csv(index=False),
    "pandas index": FRAME.to_csv(),
    "R row names": text_of([[f'"{i + 1}"', *row] for i, row in enumerate(ROWS)], separator=" "),
    "code fence": f"```csv\n{CSV}```\n",
    "gzip": gzip.compress(CSV.encode()),
    "bzip2": bz2.compress(CSV.encode()),
    "zip": zipped(**{"d/t.csv": CSV, "README.txt": "Hello", "__MACOSX/._t.csv": "x"}),
    "arff": ARFF_HEAD + edited(lambda c: f"'{c}'", header=None) + "% the end\n",
    "sparse arff": ARFF_HEAD
    + "".join(
        "{" + ", ".join(f"{j} {c}" for j, c in enumerate(row) if c not in ("Oslo", "no")) + "}\n"
        for row in ROWS
    ),
    "keel": KEEL_HEAD + text_of(header=None, separator=", "),
    "xlsx": workbook(data=CELLS),
    "xlsx of text": workbook(data=[HEADER, *ROWS]),
    "xlsx with title and notes": workbook(
        notes=[["Read me"]], data=[["Loans"], [], *([None, *r] for r in CELLS)]
    ),
    "zipped xlsx": zipped(**{"t.xlsx": workbook(data=CELLS)}),
    "parquet": FRAME.to_parquet(),
    "typed parquet": FRAME.astype(
        {"city": "category", "income": "float32", "age": "Int8"}
    ).to_parquet(),
}
