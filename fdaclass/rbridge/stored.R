# Finding the functions, labels and groups in an .rds or .rda file.

# The file's contents as named leaves: plain lists and data frames of parts are opened.
leaves <- function(x, name) {
  plain <- is.list(x) && !isS4(x) && (is.data.frame(x) || inherits(x, "ldata") || !is.object(x))
  if (!plain || is.null(names(x)) || all(c("Ly", "Lt") %in% names(x))) {
    return(stats::setNames(list(x), name))
  }
  if (all(c("x", "y") %in% names(x)) && is.matrix(x[["y"]]) && is_scalar(x[["x"]])) {
    return(stats::setNames(list(structure(x, class = "fds")), name))
  }
  do.call(c, unname(Map(leaves, as.list(x), names(x))))
}

holds_functions <- function(x) {
  !is_scalar(x) && !is.null(tryCatch(flatten(x), error = function(e) NULL))
}

pick <- function(found, name, argument) {
  if (sum(names(found) == name) != 1) {
    abort(
      argument,
      " = '",
      name,
      "' names no single part of the file. Choose from: ",
      toString(names(found), 200),
      "."
    )
  }
  found[[name]]
}

read_stored <- function(path, label, group, value, covariates) {
  contents <- new.env()
  if (grepl("[.]rds$", path, ignore.case = TRUE)) {
    contents$x <- readRDS(path)
  } else {
    load(path, contents)
  }
  contents <- as.list(contents, sorted = TRUE)
  found <- leaves(contents, "x")
  functions <- Filter(holds_functions, found)
  if (!length(functions)) {
    if (length(contents) > 1 || !is.data.frame(contents[[1]])) {
      refuse(contents[[1]])
    }
    return(list(table = lapply(contents[[1]], flat_column)))
  }
  chosen <- function(names, argument) {
    stats::setNames(lapply(names, pick, found = found, argument = argument), names)
  }
  if (length(value)) {
    functions <- chosen(value, "value")
  } else if (length(functions) > 1) {
    abort(
      "The file holds several sets of functions: ",
      toString(names(functions)),
      ". Name those to use with `value`."
    )
  }
  factors <- Filter(is.factor, found[!names(found) %in% group])
  if (!length(label) && length(factors) == 1 && sum(vapply(found, is_scalar, TRUE)) == 1) {
    label <- names(factors)
  }
  data <- flatten_terms(c(functions, chosen(covariates, "covariates")))
  data$groups <- if (length(group)) flat_column(pick(found, group, "group"))
  list(data = to_python(data), labels = if (length(label)) flat_column(pick(found, label, "label")))
}

# rpy2 would print an error as well as raise it, so it comes back as a value.
attempt <- function(f, ...) tryCatch(suppressMessages(f(...)), error = identity)
