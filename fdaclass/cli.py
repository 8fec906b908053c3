"""The command line: a thin layer over `read`, `compare`, `fit` and `predict`."""

import argparse
import csv
import json
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any

import fdaclass as fc

READING = {
    "label": "the column of labels, or a CSV file of them",
    "group": "the column of groups, which stay on one side of every fold",
    "id": "the column of ids",
    "t": "the column of times, in a long table",
    "decimal": "the decimal mark, . or ,",
    "encoding": "the text encoding, if not UTF-8",
}


def _parser() -> argparse.ArgumentParser:
    reading = argparse.ArgumentParser(add_help=False)
    options = reading.add_argument_group("reading a file")
    for name, text in READING.items():
        options.add_argument(f"--{name}", help=text)
    options.add_argument(
        "--value", action="append", help="a column or part that holds functions (repeatable)"
    )
    options.add_argument(
        "--covariates", action="append", metavar="COLUMN", help="a scalar column (repeatable)"
    )
    options.add_argument(
        "--header", action=argparse.BooleanOptionalAction, help="whether the first row is a header"
    )

    parser = argparse.ArgumentParser("fdaclass", description=fc.__doc__)
    parser.add_argument("--version", action="version", version=fc.__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    compare = commands.add_parser(
        "compare", parents=[reading], help="cross-validate the classifiers"
    )
    compare.add_argument("file", nargs="?", help="the bundled Tecator spectra by default")
    compare.add_argument(
        "--method", action="append", help="a classifier (repeatable); all by default"
    )
    compare.add_argument(
        "--test", metavar="FILE", help="judge on this file, without cross-validation"
    )
    compare.set_defaults(run=_compare)

    fit = commands.add_parser("fit", parents=[reading], help="fit a classifier and save it")
    fit.add_argument("file")
    fit.add_argument("--out", required=True, metavar="MODEL")
    fit.add_argument("--method", default="AutoClassifier", help="default: %(default)s")
    fit.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a parameter, such as n_components=[5,10]",
    )
    fit.set_defaults(run=_fit)

    predict = commands.add_parser(
        "predict", parents=[reading], help="write classes and probabilities as CSV"
    )
    predict.add_argument("model")
    predict.add_argument("file")
    predict.add_argument("--out", metavar="CSV", help="standard output by default")
    predict.set_defaults(run=_predict)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    with warnings.catch_warnings(record=True) as caught:
        try:
            arguments.run(arguments)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except (ValueError, TypeError, OSError, ImportError, MemoryError) as error:
            print("fdaclass:", *(str(error) or "Out of memory.").split(), file=sys.stderr)
            return 1
        except KeyboardInterrupt:
            return 130
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        print("fdaclass: warning:", *message.split(), file=sys.stderr)
    return 0


def _read(path: str, arguments: argparse.Namespace, labelled: bool = True) -> tuple[Any, Any]:
    given = {name: getattr(arguments, name) for name in (*READING, "value", "covariates", "header")}
    X, y = fc.read(path, **{name: value for name, value in given.items() if value is not None})
    if labelled and y is None:
        raise ValueError(f"{path} shows no labels. Name their column or file with --label.")
    return X, y


def _check_output(out: str | None, *inputs: str | None) -> None:
    if not out:
        return
    if not os.path.isdir(os.path.dirname(out) or "."):
        raise ValueError(f"--out {out} is in a folder that does not exist. Create it first.")
    if os.path.exists(out):
        listed = out.lower().endswith((".nii", ".nii.gz"))  # a table may name it
        if listed or any(
            path and os.path.exists(path) and os.path.samefile(out, path) for path in inputs
        ):
            raise ValueError(f"--out {out} would overwrite an input. Choose another name.")


def _compare(arguments: argparse.Namespace) -> None:
    X, y = _read(arguments.file, arguments) if arguments.file else fc.datasets.load_tecator()
    test = _read(arguments.test, arguments) if arguments.test else None
    result = fc.compare(X, y, arguments.method, test=test)
    if result["error"].isna().all():
        raise ValueError(f"Every classifier failed. {result['failure'].iloc[0]}")
    print(f"{arguments.file or 'Tecator'}: {X.describe()}; {len(set(y))} classes\n")
    print(result)


def _fit(arguments: argparse.Namespace) -> None:
    from .classifiers.registry import by_name

    _check_output(arguments.out, arguments.file, arguments.label)
    model = by_name(arguments.method)()
    for name, _, text in (setting.partition("=") for setting in arguments.set):
        try:
            value = json.loads(text)
        except ValueError:
            value = text
        model.set_params(**{name: value})
    model.fit(*_read(arguments.file, arguments)).save(arguments.out)
    print(*model.summary().heading(), sep="\n")


def _predict(arguments: argparse.Namespace) -> None:
    import pandas as pd

    from .data.atomic import replacing

    _check_output(arguments.out, arguments.file, arguments.model, arguments.label)
    model: Any = fc.load(arguments.model)
    arguments.covariates = arguments.covariates or list(model.aligner_.covariates.levels)
    X = _read(arguments.file, arguments, labelled=False)[0]
    probabilities = model.predict_proba(X)
    table = pd.DataFrame(probabilities.round(6), columns=[f"p_{name}" for name in model.classes_])
    table.insert(
        0, "class", [_cell(name) for name in model.classes_[probabilities.argmax(axis=1)].tolist()]
    )
    table.insert(0, "id", [_cell(name) for name in (X.ids if X.named else X.ids + 1).tolist()])
    text = table.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    if arguments.out:
        with replacing(arguments.out) as file:
            file.write(text.encode())
    else:
        sys.stdout.write(text)


def _cell(name: Any) -> Any:
    """An apostrophe stops a spreadsheet from running text as a formula."""
    risky = isinstance(name, str) and name.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{name}" if risky else name
