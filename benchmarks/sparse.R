# Default FQDA beside fdapace with a GLM on the sparse sets. The argument is the data folder.
library(fdaclass)

ours <- function(train, y, test) predict(fqda(train, y, random_state = 0), test)

pace <- function(train, y, test) {
  options <- list(dataType = "Sparse", methodSelectK = 3, verbose = FALSE)
  fit <- fdapace::FPCA(train$Ly, train$Lt, options)
  inside <- lapply(test$Lt, pmin, max(fit$workGrid))
  inside <- lapply(inside, pmax, min(fit$workGrid))
  model <- glm(y ~ ., binomial, data.frame(fit$xiEst))
  scores <- predict(fit, test$Ly, inside, K = 3)$scores
  levels(y)[1 + (predict(model, data.frame(scores)) > 0)]
}

measure <- function(method, frame, split) {
  first <- frame[!duplicated(frame$id), ]
  test <- first[[paste0("test", split)]] == 1
  lists <- lapply(c(Ly = "value", Lt = "t"), function(column) {
    split(frame[[column]], factor(frame$id, first$id))
  })
  y <- factor(first$label)
  part <- function(rows) lapply(lists, `[`, rows)
  time <- system.time(found <- method(part(!test), y[!test], part(test)))
  c(100 * mean(found != y[test]), time[["elapsed"]])
}

files <- list.files(file.path(commandArgs(TRUE), "sets"), "[.]csv$", full.names = TRUE)
frames <- setNames(lapply(files, read.csv), tools::file_path_sans_ext(basename(files)))
invisible(suppressWarnings(lapply(c(ours, pace), measure, frames[[1]], 1))) # loading is not timed
table <- t(sapply(frames, function(frame) {
  means <- function(method) rowMeans(sapply(1:5, measure, method = method, frame = frame))
  suppressWarnings(c(means(ours), means(pace)))
}))
columns <- c("FQDA, %", "Seconds", "fdapace, %", "Its seconds")
cat("### Sparse sets, from R\n\n")
writeLines(knitr::kable(rbind(table, Mean = colMeans(table)), digits = 2, col.names = columns))
