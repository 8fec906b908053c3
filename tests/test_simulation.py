import numpy as np
import pytest
from helpers import same
from scipy import stats

from fdaclass import simulation

RISKS = {1: 10.52, 2: 6.95, 3: 9.62, 4: 6.27, 5: 7.21, 6: 5.25, "2d": 9.67, "3d": 9.67}


@pytest.mark.parametrize("name", RISKS)
def test_bayes_risks(name):
    model = simulation.model(name)
    assert 100 * model.bayes_risk() == pytest.approx(RISKS[name], abs=0.1)
    X, y = model.sample(2000, 6)
    assert 100 * np.mean(model.bayes_predict(X) != y) == pytest.approx(RISKS[name], abs=1.5)


def test_the_posterior_of_noisy_visits_is_the_normal_one():
    model = simulation.model(1, noise=0.2, visits=(1, 5))
    X, _ = model.sample(4)
    (channel,) = X.channels
    for found, t, x in zip(model.bayes_proba(X), channel.times, channel.values, strict=True):
        t, x = t[~np.isnan(t)], x[~np.isnan(t)]
        design = np.c_[np.log10(t + 2), t, t**3]
        densities = [
            stats.multivariate_normal(
                design @ law.centre, design * law.scale**2 @ design.T + 0.04 * np.eye(len(t))
            ).pdf(x)
            for law in model.laws
        ]
        same(found, densities / np.sum(densities))


def test_noisy_heavy_tails_match_numerical_integration():
    model = simulation.KLModel([lambda t: 1], [[stats.t(3)], [("norm", 1, 1)]], noise=1)
    X, _ = model.sample(10, 2)
    scores = np.linspace(-40, 40, 8001)
    likelihood = stats.norm.pdf(X.values[..., None] - scores).prod(axis=1)
    joint = likelihood @ np.c_[stats.t.pdf(scores, 3), stats.norm.pdf(scores, 1)]
    same(model.bayes_proba(X), joint / joint.sum(axis=1, keepdims=True), 0.02)


def test_the_parameter_spaces():
    j = np.arange(1, 129)
    first, second = simulation.hyperrectangle(1.5, 2).laws
    same(second.scale**2 * j**2.5, 1)
    same((first.centre / second.scale) ** 2 * j**3, 1)
    first, second = simulation.sobolev(1, 1).laws
    gaps = (first.centre / second.scale) ** 2
    assert gaps @ j < np.pi**2 / 6 and (gaps * j**2).max() > 1.9


def test_rates():
    n, size = 1e6, 1e6 / np.log(1e6)
    assert simulation.critical_frequency(n, 2) == pytest.approx(size**0.5)
    assert simulation.minimax_rate(n, 10, 2, 3) == pytest.approx((1 / size + 0.01) ** 0.75)
    assert simulation.optimal_truncation(n, 9) == pytest.approx(3)
    log, orders = np.log(n), simulation.network_orders(n, nu2=2)
    expected = [log, *(n ** (1 / 3) * log ** (power / 3) for power in (-4, -1, 2, -2))]
    assert list(orders.values()) == pytest.approx(expected)
    sampled = [np.log(9), 3, 3 * np.log(9), 3 * np.log(9) ** 2, 3**0.5]
    assert list(simulation.network_orders(n, 9).values()) == pytest.approx(sampled)


@pytest.mark.parametrize(
    ("model", "classifier", "limit"),
    [
        (1, "FQDA", 0.01),
        (4, "FQDA", 0.01),
        ("2d", "FQDA", 0.012),
        (5, "FQDA", 0.04),
        (6, "FDNN", 0.035),
    ],
)
def test_the_defaults_come_near_the_bayes_risk(model, classifier, limit):
    assert simulation.study(model, [classifier], 100, 10, 8)["excess"].item() < limit


def test_sparse_curves_come_near_their_bayes_rule():
    assert (
        simulation.study({"sparse": simulation.model(1, 0.2, (2, 6))}, None, 200, repetitions=3)[
            "excess"
        ].item()
        < 0.025
    )


def test_a_study_has_a_row_for_each_combination():
    table = simulation.study([1, 2], ["QD", "Centroid"], [10, 40], [5, 10, 20], 3, 50)
    assert len(table) == 24 and (table["excess_se"] > 0).all()
    assert len(table.plot().axes) == 2


def test_models_with_one_description_each_get_a_row():
    models = [simulation.hyperrectangle(n_terms=8), simulation.sobolev(n_terms=8)]
    table = simulation.study(models, ["QD"], 20, 10, 2)
    assert table["bayes_risk"].tolist() == [model.bayes_risk() for model in models]
    assert table["model"].is_unique
