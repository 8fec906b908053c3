# An empty local repository, so that R CMD check does not look for CRAN.
local({
  folder <- file.path(tempdir(), "src", "contrib")
  dir.create(folder, recursive = TRUE)
  file.create(file.path(folder, "PACKAGES"))
  options(repos = c(CRAN = paste0("file://", tempdir())))
})
