# The R half of speed.py: prints the seconds of a fit and of a prediction, for each classifier.
library(fdaclass)

arguments <- commandArgs(trailingOnly = TRUE)
x <- matrix(readBin(arguments[1], "double", file.size(arguments[1]) / 8), as.integer(arguments[2]))
y <- seq_len(nrow(x)) %% 2 == 0
new <- head(x, 1000)

seconds <- function(job) {
  times <- numeric()
  while (sum(times) < 1 && length(times) < 9) {
    times <- c(times, system.time(job(), gcFirst = FALSE)[["elapsed"]])
  }
  median(times)
}

invisible(fdnn(x[1:40, 1:50], y[1:40]))
for (classifier in c(
  fqda,
  fdnn,
  func_qd,
  func_nb,
  rkhs_logistic,
  func_logistic,
  func_centroid,
  func_knn,
  auto_classifier
)) {
  fit <- NULL
  cat(seconds(function() fit <<- classifier(x, y, random_state = 0)), "")
  cat(seconds(function() predict(fit, new)), "\n")
}
