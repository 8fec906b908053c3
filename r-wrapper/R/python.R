#' @keywords internal
"_PACKAGE"

session <- new.env(parent = emptyenv())

python_packages <- c(
  "numpy>=1.26",
  "scipy>=1.12",
  "pandas>=2.2",
  "scikit-learn>=1.6",
  "joblib>=1.4",
  "tqdm"
)

.onLoad <- function(libname, pkgname) {
  reticulate::py_require(python_packages, python_version = ">=3.11")
  if (isNamespaceLoaded("parsnip")) {
    register_parsnip()
  }
  setHook(packageEvent("parsnip", "onLoad"), function(...) register_parsnip())
}

python_problem <- function(cause, packages) {
  if (!reticulate::py_available()) {
    abort(
      "fdaclass could not start Python: ",
      cause,
      "\nConnect to the internet once, or set ",
      "RETICULATE_PYTHON (now '",
      Sys.getenv("RETICULATE_PYTHON"),
      "') to Python 3.11 or newer."
    )
  }
  interpreter <- reticulate::py_exe()
  abort(
    "fdaclass cannot use the Python at ",
    interpreter,
    ": ",
    cause,
    "\nIt needs version 3.11 or newer, and: ",
    paste(c(interpreter, "-m pip install", shQuote(packages)), collapse = " "),
    "\nOr restart R with RETICULATE_PYTHON=managed, and fdaclass provisions its own."
  )
}

# Suggests a Python beside R or on the PATH that has these packages. The user's own choice wins.
suggest_python <- function(packages) {
  if (reticulate::py_available() || nzchar(Sys.getenv("RETICULATE_PYTHON"))) {
    return(FALSE)
  }
  check <- paste(
    "import sys; from importlib.metadata import version; [*map(version, sys.argv[1:])];",
    "assert sys.version_info >= (3, 11);",
    "assert [*map(int, version('scikit-learn').split('.')[:2])] >= [1, 6]"
  )
  arguments <- c("-c", shQuote(check), sub(">.*", "", packages))
  nearby <- c(file.path(R.home(), "..", "..", "bin", "python"), Sys.which(c("python3", "python")))
  for (path in nearby[file.exists(nearby)]) {
    if (system2(path, arguments, stdout = FALSE, stderr = FALSE) == 0) {
      reticulate::use_python(file.path(normalizePath(dirname(path)), basename(path)), FALSE)
      return(TRUE)
    }
  }
  FALSE
}

# A complete Python if one is at hand; else one that reticulate provisions; else one without torch.
python_door <- function() {
  open <- function() {
    sources <- system.file("python", package = "fdaclass")
    tryCatch(reticulate::import_from_path("fdaclass.rbridge.session", sources), error = identity)
  }
  if (is.null(session$door)) {
    suggest_python(c(python_packages, "torch", "statsmodels"))
    door <- open()
    if (inherits(door, "error") && suggest_python(python_packages)) {
      door <- open()
    }
    if (inherits(door, "error")) {
      python_problem(sub("\n.*", "", conditionMessage(door)), python_packages)
    }
    session$door <- door
  }
  session$door
}

show_progress <- function(name, done, total) {
  if (interactive()) message(sprintf("\r%s: %d of %d", name, done, total), appendLF = done == total)
}

# Calls a function of Python's `rbridge.services`, and raises its conditions as R's own.
python <- function(service, ...) {
  outcome <- python_door()$run(service, reticulate::dict(list(...)), show_progress)
  if (isTRUE(outcome$missing %in% c("torch", "statsmodels", "nibabel"))) {
    outcome <- with_package(outcome, service, ...)
  }
  for (text in outcome$warnings) {
    warning(text, call. = FALSE)
  }
  if (!is.null(outcome$error)) {
    abort(outcome$error)
  }
  outcome$value
}

# Large Python packages are added when a job first turns out to need them.
with_package <- function(outcome, service, ...) {
  package <- outcome$missing
  if (package %in% reticulate::py_require()$packages) {
    python_problem(outcome$error, package)
  }
  try(suppressWarnings(reticulate::py_require(package)), silent = TRUE)
  if (!package %in% reticulate::py_require()$packages) {
    python_problem(outcome$error, package)
  }
  list(value = python(service, ...))
}

# Only what the user gave is passed on, so that defaults live in Python alone.
given <- function(...) {
  options <- Filter(Negate(is.null), list(...))
  lapply(options, function(x) if (is.factor(x)) as.character(x) else x)
}

seed_or_draw <- function(random_state) {
  if (is.null(random_state)) sample.int(.Machine$integer.max, 1) else random_state
}

as_frame <- function(columns) {
  columns <- lapply(columns, function(x) {
    if (is.list(x)) {
      vapply(x, function(item) if (is.null(item)) NA_character_ else item, "")
    } else {
      c(x)
    }
  })
  as.data.frame(columns, check.names = FALSE)
}

no_extras <- function(...) {
  if (...length()) {
    names <- if (is.null(...names())) "one without a name" else toString(...names())
    abort("Unknown argument: ", names, ". Check its spelling against the help page.")
  }
}
