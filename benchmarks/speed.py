"""The time, peak memory and error of every classifier, by size, shape and interface."""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import NAMES, noisy_walks, parser, seconds, show
from scale import allocated

import fdaclass as fc

SIZES = [(200, 150), (5000, 256), (50_000, 256), (300, 10_000)]
TEST_ROWS = 1000
run = partial(subprocess.run, check=True, capture_output=True, text=True)


def in_python(name, X, y, new, truth):
    model = getattr(fc, name)()
    fit = partial(model.fit, X, y)
    peak = allocated(fit)  # this first fit also warms up
    times = {"Fit, s": seconds(fit, 1), "Predict, s": seconds(partial(model.predict, new), 0.3)}
    return times | {"Peak, MB": round(peak), "Error, %": 100 * np.mean(model.predict(new) != truth)}


def in_r(folder, X):
    np.asfortranarray(X).T.tofile(folder / "x.bin")
    output = run(
        ["Rscript", Path(__file__).with_name("speed.R"), folder / "x.bin", str(len(X))]
    ).stdout
    return dict(zip(NAMES, np.array(output.split(), float).reshape(-1, 2), strict=True))


def on_command_line(folder, name):
    start, command = time.perf_counter(), [sys.executable, "-m", "fdaclass"]
    run([*command, "fit", folder / "x.npz", "--method", name, "--out", folder / "model"])
    middle = time.perf_counter()
    run([*command, "predict", folder / "model", folder / "new.npy"])
    return {"Command fit, s": middle - start, "Command predict, s": time.perf_counter() - middle}


def by_size(folder, n, points):
    (X, y), (new, truth) = noisy_walks(n, points), noisy_walks(min(n, TEST_ROWS), points, 1)
    np.savez(folder / "x.npz", X=X, y=y)
    np.save(folder / "new.npy", new)
    from_r = in_r(folder, X)
    return pd.DataFrame(
        {"Classifier": name}
        | in_python(name, X, y, new, truth)
        | {"R fit, s": from_r[name][0], "R predict, s": from_r[name][1]}
        | on_command_line(folder, name)
        for name in NAMES
    )


def shapes():
    X, y = noisy_walks(2000, 256)
    yield "4 channels of 64", fc.FunctionalData(X.reshape(-1, 4, 64), channel_axis=1), y
    yield "20% gaps in 256", np.where(np.random.default_rng(0).random(X.shape) < 0.2, np.nan, X), y
    for title, model, points in [
        ("50 x 50 images", fc.simulation.model("2d", 5), 50),
        ("16 x 16 x 16 volumes", fc.simulation.model("3d", 5), 16),
        ("2 to 6 visits", fc.simulation.model(1, 0.2, (2, 6)), None),
    ]:
        yield title, *model.sample(1000, points)


def by_shape():
    rows, train = {name: {"Classifier": name} for name in NAMES}, np.arange(2000) % 8 < 2
    for title, X, y in shapes():
        for name in NAMES:
            found = in_python(name, X[train], y[train], X[~train], y[~train])
            rows[name][title] = "{:.2f} s, {:.2f} s, {} MB, {:.0f}%".format(*found.values())
    show("Other shapes, 500 subjects: fit, predict 1,500, peak memory, error", rows.values())


def first_call():
    def of(code):
        return seconds(partial(run, ["Rscript", "-e", code]), 10)

    ours = of("library(fdaclass); fqda(fat ~ spectrum, load_tecator()) -> fit")
    floor = of("reticulate::import('sklearn') -> module")
    print(
        f"An R process with one `fqda()` takes {ours:.2f} s: "
        f"{ours / floor:.2f} times one that imports scikit-learn.\n"
    )


if __name__ == "__main__":
    parser(__doc__, data=False).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for size in SIZES:
            show("{:,} x {:,}".format(*size), by_size(Path(folder), *size))
    by_shape()
    first_call()
