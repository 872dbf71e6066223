# How often the check of columns refuses the data sets of R packages, and how often it finds a fault
# that was planted in one that it accepts. From the package root:
#   Rscript inst/bench/false-alarms.R [--set=tuning] [--seed=1]
#
# The check's thresholds were chosen on the tuning packages only. With `--set` the script lists that
# set's refusals and writes nothing. Every refusal counts as an alarm, though some are right.

library(causalaug)
source(file.path("inst", "bench", "common.R"))
source(bench_file("false-alarms-samples.R"))
set.seed(as.integer(bench_option("seed", 1)))

causes <- c(
  totals = "of totals", missing_code = "code for a", spelling = "differ only",
  dates = "dates or times as text", numbers = "numbers as text", class = "has class",
  id = "like an id"
)

# The message, or NA, of a check.
refusal <- function(expr) {
  tryCatch(
    {
      suppressMessages(expr)
      NA_character_
    },
    rlang_error = function(error) gsub("\\s+", " ", conditionMessage(error))
  )
}

# Each column is checked alone, so that one refusal hides no other. The last entry is for totals.
table_refusals <- function(table) {
  c(
    vapply(names(table), function(name) {
      refusal(causalaug:::check_column(
        causalaug:::accept_column(table[[name]], name, NULL), name, NULL
      ))
    }, ""),
    refusal(causalaug:::check_no_totals(table, table, NULL, NULL))
  )
}

# Whether a planted fault is found, or NA where the table has no column for it.
plant_faults <- function(table) {
  numbers <- Filter(is_plain_number, table)
  if (!length(numbers) || nrow(table) < 20L) {
    return(c(totals = NA, minus_9 = NA, nines = NA))
  }
  x <- pick(numbers)
  coded <- function(code) !is.na(refusal(causalaug:::check_column(plant_code(x, code), "x", NULL)))
  summed <- plant_totals(numbers)
  c(
    totals = !is.na(refusal(causalaug:::check_no_totals(summed, summed, NULL, NULL))),
    minus_9 = coded(-9), nines = coded(NA)
  )
}

count_alarms <- function(package, set, verbose) {
  tables <- package_tables(package)
  messages <- lapply(tables, table_refusals)
  found <- stats::na.omit(unlist(messages))
  if (verbose) writeLines(sprintf("%s %s: %s", package, names(found), substr(found, 1L, 170L)))
  accepted <- tables[vapply(messages, function(x) all(is.na(x)), NA)]
  # Nine tenths of the rows, with no mark that they are a fold.
  folds <- vapply(accepted, function(table) {
    rows <- sort(sample(nrow(table), ceiling(0.9 * nrow(table))))
    !all(is.na(table_refusals(table[rows, , drop = FALSE])))
  }, NA)
  planted <- vapply(accepted, plant_faults, c(totals = NA, minus_9 = NA, nines = NA))
  data.frame(
    set, package,
    tables = length(tables), columns = sum(lengths(tables)),
    lapply(causes, function(cause) sum(grepl(cause, found, fixed = TRUE))),
    tables_accepted = length(accepted), subsets_refused = sum(folds),
    planted = sum(!is.na(planted[1L, ])), found = t(apply(planted, 1L, sum, na.rm = TRUE))
  )
}

chosen <- bench_option("set")
sets <- bench_option("set", names(package_sets))
results <- do.call(rbind, lapply(sets, function(set) {
  do.call(rbind, lapply(package_sets[[set]], count_alarms, set, !is.null(chosen)))
}))
print(rowsum(results[-(1:2)], results$set))
if (is.null(chosen)) write_result(results, "false-alarms")
