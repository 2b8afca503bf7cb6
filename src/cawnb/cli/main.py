"""Parse the command line, and turn a user's mistake into a message."""

import argparse
import io
import os
import sys
from importlib import import_module, metadata
from pathlib import Path

from cawnb.errors import InputError


def _add_dataset_arguments(command: argparse.ArgumentParser, needs_target: bool) -> None:
    command.add_argument("file", type=Path, help="a table: CSV, ARFF, xlsx, Parquet and more")
    command.add_argument(
        "--target", required=needs_target, help="the column to predict, by name or position"
    )
    command.add_argument(
        "--positive", action="append", help="the label that matters; repeat to merge several"
    )
    _add_settings(command, "any dataset key of the config, such as decimal=, or drop=[id,name]")


def _add_settings(command: argparse.ArgumentParser, text: str) -> None:
    command.add_argument(
        "--set", action="append", default=[], dest="settings", metavar="KEY=VALUE", help=text
    )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="cawnb", description="Two-class problems where the class that matters is rare."
    )
    parser.add_argument("--version", action="version", version=metadata.version("cawnb"))
    commands = parser.add_subparsers(dest="command", required=True)

    init = commands.add_parser("init", help="start a project that reproduces the paper")
    init.add_argument("directory", type=Path, help="no file in it is overwritten")

    inspect = commands.add_parser("inspect", help="show how a file is read, and its config entry")
    _add_dataset_arguments(inspect, needs_target=False)

    run = commands.add_parser("run", help="run the workflow on one file, with no config to write")
    _add_dataset_arguments(run, needs_target=True)
    run.add_argument("--output", type=Path, default=Path("results"), help="default: results")
    run.add_argument("--cores", type=int, default=os.cpu_count(), help="default: all")
    return parser


def main(arguments: list[str] | None = None) -> int:
    options = vars(_parser().parse_args(arguments))
    command = options.pop("command")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        getattr(import_module(f"cawnb.cli.{command}"), command)(**options)
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
