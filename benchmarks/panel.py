"""Test errors on real sets, with the same defaults on each, beside the peers' errors."""

import numpy as np
import pandas as pd
from common import NAMES, filled, over_splits, parser, peer_errors, real_sets, show, trial

import fdaclass as fc

SHOWN_PEERS = {
    "multirocket_hydra": "Hydra",
    "minirocket": "MiniRocket",
    "scikit-fda_fpca_lda": "scikit-fda",
    "fda.usc_classif.lda": "fda.usc LDA",
    "fda.usc_classif.glm": "fda.usc GLM",
    "fdapace_glm": "fdapace GLM",
    "svm": "SVM",
    "logistic": "Ridge logistic",
    "knn": "kNN",
}


def hydra(X, y, test):
    from aeon.classification.convolution_based import MultiRocketHydraClassifier

    values = filled(X)
    return trial(
        MultiRocketHydraClassifier(random_state=0), values[~test], y[~test], values[test], y[test]
    )


def main():
    options = parser(__doc__)
    options.add_argument(
        "--kinds", nargs="+", default=["curve"], help="curve, multichannel, image, volume, sparse"
    )
    options.add_argument("--methods", nargs="+", default=NAMES)
    options.add_argument(
        "--hydra", action="store_true", help="run aeon's MultiRocket-Hydra on each first split"
    )
    arguments = options.parse_args()
    fc.FDNN().fit(*fc.datasets.load_tecator())  # imports and compilation are not timed
    results = {}
    for name, X, y, tests in real_sets(arguments.data, arguments.kinds):
        if arguments.hydra and not results:
            hydra(X, y, tests[0])
        results[name] = {m: over_splits(getattr(fc, m)(), X, y, tests) for m in arguments.methods}
        if arguments.hydra:
            results[name]["Hydra, this run"] = hydra(X, y, tests[0])
    errors, times = (pd.DataFrame(results).T.map(lambda pair, k=k: pair[k]) for k in (0, 1))
    peers = peer_errors(arguments.data).reindex(errors.index).dropna(axis=1, how="all")
    table = errors.join(peers.filter(SHOWN_PEERS).rename(columns=SHOWN_PEERS))
    if len(peers.columns):
        table = table.drop(columns="Hydra, this run", errors="ignore")
        table["Best peer"] = peers.min(axis=1)
    rows = table.map(lambda value: "" if np.isnan(value) else f"{value:.1f}")
    rows.loc["**Mean**"] = table.mean(skipna=False)
    rows.loc["CPU seconds"] = times.sum().map("{:.1f}".format).reindex(rows.columns, fill_value="")
    show("Test error, %", rows.rename_axis("Set").reset_index())
    if arguments.hydra:
        print(f"MultiRocket-Hydra took {times['Hydra, this run'].sum():.0f} CPU seconds.\n")
    if peers.isna().any(axis=None) and "AutoClassifier" in errors:
        means = [
            {
                "Peer": SHOWN_PEERS.get(peer, peer),
                "Sets": column.count(),
                "Its mean": column.mean(),
                "AutoClassifier": errors["AutoClassifier"][column.notna()].mean(),
            }
            for peer, column in peers.items()
        ]
        show("On the sets that each peer ran", means)


if __name__ == "__main__":
    main()
