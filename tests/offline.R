# An empty local repository, so that R CMD check does not look for CRAN.
local({
  path <- function(...) file.path(tempdir(), ...)
  dir.create(path("src", "contrib"), recursive = TRUE)
  dir.create(path("web", "packages"), recursive = TRUE)
  file.create(path("src", "contrib", "PACKAGES"))
  saveRDS(cbind(Package = character(), Maintainer = character()), path("web/packages/packages.rds"))
  options(repos = c(CRAN = paste0("file://", tempdir())))
})
