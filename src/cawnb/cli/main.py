"""Parse the command line, and turn a user's mistake into a message."""

import argparse
import io
import os
import re
import signal
import sys
import traceback
from fractions import Fraction
from importlib import import_module, metadata
from pathlib import Path

from cawnb.errors import InputError, system_problem


def _path(text: str) -> Path:
    """Parse a path. A shell leaves the `~` in `--output=~/x` as it is."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def _add_dataset_arguments(command: argparse.ArgumentParser, needs_target: bool) -> None:
    command.add_argument("file", type=_path, help="a table: CSV, ARFF, xlsx, Parquet and more")
    command.add_argument(
        "--target", required=needs_target, help="the column to predict, by name or position"
    )
    command.add_argument(
        "--positive", action="append", help="the label that matters; repeat to merge several"
    )
    _add_settings(command, "a key of the config, such as decimal=, or drop=[id,name]")


def _add_settings(command: argparse.ArgumentParser, text: str) -> None:
    command.add_argument(
        "--set", action="append", default=[], dest="settings", metavar="KEY=VALUE", help=text
    )


def _add_threshold(command: argparse.ArgumentParser) -> None:
    text = "flag from this probability, in place of the model's own rule"
    command.add_argument("--threshold", type=float, metavar="P", help=text)


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1, not {text!r}")
    return int(text)


def _count_or_proportion(text: str) -> int | Fraction:
    """Parse a count such as `100`, or a percentage such as `5%` as a proportion."""
    if not text.endswith("%"):
        return _count(text)
    if not re.fullmatch(r"[0-9]*\.?[0-9]+ ?%", text) or not 0 < Fraction(text[:-1]) <= 100:
        raise argparse.ArgumentTypeError(f"expected a percentage such as 2.5%, not {text!r}")
    return Fraction(text[:-1]) / 100


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="cawnb", description="Two-class problems where the class that matters is rare."
    )
    parser.add_argument("--version", action="version", version=metadata.version("cawnb"))
    commands = parser.add_subparsers(dest="command", required=True)

    init = commands.add_parser("init", help="start a project that reproduces the paper")
    init.add_argument("directory", type=_path, help="no file in it is overwritten")

    inspect = commands.add_parser("inspect", help="show how a file is read, and its config entry")
    _add_dataset_arguments(inspect, needs_target=False)

    run = commands.add_parser("run", help="run the workflow on one file, with no config to write")
    _add_dataset_arguments(run, needs_target=True)
    run.add_argument("--output", type=_path, default=Path("results"), help="default: results")
    run.add_argument("--cores", type=int, default=os.cpu_count(), help="default: all")

    predict = commands.add_parser("predict", help="apply a saved model to a file")
    predict.add_argument("model", type=_path, help="such as results/latest/models/DATA/best.json")
    predict.add_argument("file", type=_path, help="a table with the model's columns, in any order")
    predict.add_argument("--output", type=_path, metavar="CSV", help="default: print")
    predict.add_argument(
        "--id", action="append", default=[], dest="ids", metavar="COLUMN", help="a column to copy"
    )
    predict.add_argument("--explain", action="store_true", help="add each attribute's contribution")
    predict.add_argument(
        "--reasons", type=_count, default=0, metavar="N", help="add the N strongest, in words"
    )
    predict.add_argument(
        "--top",
        type=_count_or_proportion,
        metavar="K",
        help="list only the top K rows by risk or expected loss, such as 100 or 5%%",
    )
    predict.add_argument(
        "--calibrated",
        action="store_true",
        help="add the calibrated risk of a model saved before 0.2",
    )
    predict.add_argument(
        "--prevalence", type=float, help="add the risk at this prevalence, such as 0.02"
    )
    _add_threshold(predict)
    _add_settings(predict, "how to read the file, such as decimal=, or member=Sheet2")

    check = commands.add_parser(
        "check",
        help="say whether a model still works on a later file",
        epilog="Exit status: 0 passes, 1 fails, and 2 could not be checked.",
    )
    check.add_argument("model", type=_path)
    check.add_argument("file", type=_path, help="it is scored too, if it has the target")
    check.add_argument("--target", help="its column, if the model does not know the name")
    check.add_argument(
        "--against",
        metavar="COLUMN_OR_MODEL",
        help="compare it with what is in use: a column of the file, or a .json model",
    )
    check.add_argument("--json", action="store_true", dest="as_json", help="for a program to read")
    _add_settings(check, "how to read the file, as for predict")

    export = commands.add_parser("export", help="write a saved model as one SQL query")
    export.add_argument("model", type=_path)
    export.add_argument("--sql", required=True, choices=("sqlite", "duckdb", "postgres"))
    export.add_argument("--table", required=True, metavar="NAME", help="or SCHEMA.NAME")
    export.add_argument(
        "--reasons", type=_count, default=0, metavar="N", help="add the N strongest, in words"
    )
    _add_threshold(export)
    export.add_argument("--output", type=_path, metavar="FILE", help="default: print")

    compare = commands.add_parser("compare", help="say what differs between two result versions")
    compare.add_argument("first", type=_path)
    compare.add_argument("second", type=_path)

    verify = commands.add_parser("verify", help="check a result version against its manifest")
    verify.add_argument("directory", type=_path, help="such as results/latest")
    return parser


def main(arguments: list[str] | None = None) -> int:
    """Run a subcommand, and return its exit status.

    The subcommand NAME is the function NAME in `cawnb.cli.NAME`. It receives the parsed options as
    keyword arguments.
    """
    options = vars(_parser().parse_args(arguments))
    command = options.pop("command")
    # For `check`, status 1 means that the model failed, so an error needs a different status.
    error_status = 2 if command == "check" else 1
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Turn SIGTERM into an exception, so that partial files and child processes are cleaned up.
    previous_handler = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        status = getattr(import_module(f"cawnb.cli.{command}"), command)(**options)
        sys.stdout.flush()
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        return error_status
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        try:
            sys.stdout.flush()
        except OSError:
            # This stops a second error at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            # The reader, such as `head`, closed the pipe.
            return 141
        print(f"Error: {system_problem(error)}", file=sys.stderr)
        return error_status
    except Exception:
        traceback.print_exc()
        return error_status
    finally:
        signal.signal(signal.SIGTERM, previous_handler)
    return status or 0
