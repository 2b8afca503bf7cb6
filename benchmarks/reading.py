"""Reading and typing a CSV, and refusing input that is past a limit."""

import gzip
import resource
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.files import synthetic_csv
from benchmarks.measuring import Cost, Row, compared, cost_of, timed

REPEATS = 5
_IMPORTS = """
from pathlib import Path
import pandas
from cawnb.leakage.guards import read_dataset
from cawnb.table.options import ReadingOptions
"""


def _ours(path: Path) -> Cost:
    return timed(_IMPORTS, f"read_dataset(Path({str(path)!r}), ReadingOptions('y'))", REPEATS)


def _oversized(folder: Path) -> Iterator[tuple[str, Path]]:
    (folder / "long.csv").write_bytes(b"a,y\n" + b"1,0\n2,1\n" * 10_500_000)
    yield "21 million rows", folder / "long.csv"
    (folder / "wide.csv").write_bytes((b"1," * 60_000 + b"0\n") * 50)
    yield "60,000 columns", folder / "wide.csv"
    lines = (f"c{i % 150_000},{i % 2}\n" for i in range(600_000))
    (folder / "many.csv").write_text("a,y\n" + "".join(lines))
    yield "150,000 categories", folder / "many.csv"
    header = "".join(f"@attribute a{j} numeric\n" for j in range(40_000))
    (folder / "sparse.arff").write_text(header + "@data\n" + "{1 1}\n" * 100_000)
    yield "4 billion sparse cells", folder / "sparse.arff"
    block = (b"1" * 1023 + b"\n") * 1024
    (folder / "bomb.gz").write_bytes(gzip.compress(block * 16) * 320)
    yield "a gzip file of 5 GiB", folder / "bomb.gz"
    with (
        zipfile.ZipFile(folder / "bomb.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("t.csv", "w", force_zip64=True) as member,
    ):
        for _ in range(4096):
            member.write(block)
    yield "a zip file of 4 GiB", folder / "bomb.zip"


def _cap_memory() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))


def measure(folder: Path) -> Iterator[Row]:
    large = synthetic_csv(folder, 1_000_000)
    ours, small = _ours(large), _ours(synthetic_csv(folder, 100_000))
    theirs = timed("import pandas", f"pandas.read_csv({str(large)!r})", REPEATS)
    task = "Read and type 1,000,000 × 20"
    yield compared(f"{task}, against `pandas.read_csv`: time", ours.seconds, theirs.seconds, "s")
    yield compared("The same: peak memory", ours.mebibytes, theirs.mebibytes, "MiB")
    yield compared(f"{task}, against 100,000 rows: time", ours.seconds, small.seconds, "s")
    yield compared("The same: peak memory", ours.mebibytes, small.mebibytes, "MiB")
    levels = [f"k{i}: &k{i} [{', '.join([f'*k{i - 1}'] * 10)}]" for i in range(1, 12)]
    (folder / "bomb.yaml").write_text("\n".join(["k0: &k0 x", *levels]))
    loading = "from cawnb.config.loading import load_config; load_config(['bomb.yaml'])"
    commands = {n: ["-m", "cawnb", "inspect", str(p), "--target=-1"] for n, p in _oversized(folder)}
    for name, arguments in (commands | {"YAML aliases for 10¹¹ values": ["-c", loading]}).items():
        cost = cost_of([sys.executable, *arguments], False, preexec_fn=_cap_memory, cwd=folder)
        assert "raise `limits." in cost.printed, cost.printed
        result = f"{cost.seconds:.1f} s, {cost.mebibytes:,.0f} MiB"
        yield Row(f"Refuse {name}, under a 2 GiB cap", result)
