library(testthat)
library(fdaclass)

test_check("fdaclass")
