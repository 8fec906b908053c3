skip_on_cran()

expected <- prob(seeded(fqda)(x, y, grid = grid))
fit <- seeded(fqda)(x, y, grid = grid)
ends <- range(grid)

test_that("fd objects of every basis type are evaluated by fda", {
  bases <- list(
    fda::create.bspline.basis(ends, 12),
    fda::create.fourier.basis(ends, 11, period = 400),
    fda::create.monomial.basis(ends, 2),
    fda::create.constant.basis(ends),
    fda::create.polygonal.basis(grid),
    fda::create.power.basis(ends, 2),
    fda::create.exponential.basis(ends, 2, c(0, 0.01))
  )
  for (basis in bases) {
    curves <- fda::fd(matrix(rnorm(basis$nbasis * 60), ncol = 60), basis)
    part <- flatten(curves)$parts[[1]]
    expect_equal(part$values[, 1, ], unname(t(fda::eval.fd(c(part$grid[[1]]), curves))))
    expect_length(predict(func_centroid(curves, y), curves), 60)
  }
})

test_that("the four main classifiers take what smooth.basis makes", {
  smooth <- function(values) fda::smooth.basis(grid, t(values), fda::create.bspline.basis(ends, 12))
  for (classifier in c(fqda, fdnn, func_qd, func_nb)) {
    expect_gt(mean(predict(classifier(smooth(x), y), smooth(new)$fd) == truth), 0.85)
  }
})

test_that("one multivariate curve is one subject", {
  both <- fda::smooth.basis(
    grid,
    array(c(t(x), t(x^2)), c(41, 60, 2)),
    fda::create.bspline.basis(ends, 8)
  )$fd
  model <- fqda(both, y)
  expect_output(print(model), "2 channels")
  one <- fda::fd(both$coefs[, 5, , drop = FALSE], both$basis)
  expect_equal(prob(model, one), prob(model, both)[5, , drop = FALSE])
})

test_that("monotone and positive smooths are curves, not their logarithms", {
  basis <- fda::create.bspline.basis(c(0, 1), 5)
  t <- seq(0, 1, length.out = 20)
  values <- cbind(exp(t), 2 * exp(t))
  start <- fda::fdPar(fda::fd(matrix(0, 5, 2), basis), 2, 1e-6)
  utils::capture.output(
    smooths <- list(fda::smooth.monotone(t, values, start), fda::smooth.pos(t, values, start))
  )
  for (smooth in smooths) {
    expect_equal(flatten(smooth)$parts[[1]]$values[2, 1, c(1, 101)], 2 * exp(0:1), tolerance = 0.01)
  }
  expect_error(fqda(start, y), "fdPar.*smooth.basis")
  expect_error(fqda(structure(list(), class = "pca.fd"), y), "components, not curves")
})

test_that("other packages' layouts give the same probabilities", {
  fdata <- structure(list(data = new, argvals = grid), class = "fdata")
  fun_data <- methods::setClass(
    "funData",
    list(argvals = "list", X = "array"),
    where = environment()
  )
  irregular <- methods::setClass(
    "irregFunData",
    list(argvals = "list", X = "list"),
    where = environment()
  )
  rows <- lapply(1:40, function(i) new[i, ])
  for (object in list(
    fdata,
    structure(list(df = data.frame(truth), x = fdata), class = c("ldata", "list")),
    structure(list(x = grid, y = t(new)), class = "fds"),
    fun_data(argvals = list(grid), X = new),
    irregular(argvals = rep(list(grid), 40), X = rows),
    list(Ly = rows, Lt = rep(list(grid), 40)),
    I(new),
    data.frame(a = I(new))
  )) {
    expect_equal(prob(fit, object), expected)
  }
  surfaces <- structure(
    list(data = array(x[, -1], c(60, 8, 5)), argvals = list(1:8, 1:5)),
    class = c("fdata", "fdata2d")
  )
  expect_output(print(fqda(surfaces, y)), "images on 8 x 5 points")
})

test_that("text and factors are never read as numbers", {
  expect_error(fqda(data.frame(x, kind = y), y), "Column 'kind' holds a factor")
  expect_error(fqda(array("a", dim(x)), y), "character")
  expect_error(fqda(asplit(x, 1), y), "list\\(Ly")
})

test_that("functional data are subset by subject", {
  visits <- sample_model(simulation_model(1, 0.1, c(1, 4)), 30)$x
  data <- functional_data(
    list(a = x, b = visits),
    covariates = list(age = 1:60, sex = rep(c("f", "m", "m"), 20))
  )
  model <- fqda(data, y)
  expect_equal(prob(model, data[c(9, 2)]), prob(model, data)[c(9, 2), ])
  expect_equal(prob(model, data[7]), prob(model, data)[7, , drop = FALSE])
})
