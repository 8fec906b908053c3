import numpy as np

GRID = np.linspace(850, 1050, 41)


def curves(n=60, grid=GRID, classes=2, seed=0, noise=0.02, gap=1.5):
    """Smooth curves whose classes differ in mean and spread. A seed gives them on any grid."""
    rng = np.random.default_rng(seed)
    y = np.arange(n) % classes
    scores = rng.normal(size=(n, 6)) / (1 + np.arange(6)) * (1 + 0.3 * y[:, None])
    scores[:, 1] += gap * y
    scores[:, 2] += gap * (y == 1) / 2
    t = (np.asarray(grid) - 850) / 200
    values = scores @ np.cos(np.pi * np.outer(np.arange(6), t))
    return values + noise * rng.normal(size=values.shape), y


def error(model, X, y):
    return np.mean(model.predict(X) != y)


def same(a, b, atol=1e-6):
    np.testing.assert_allclose(a, b, rtol=0, atol=atol)
