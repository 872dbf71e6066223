# How often a small sample of ordinary data is refused by chance, and how often a fault planted in
# one is found. From the package root:
#   Rscript inst/bench/false-refusals.R [--samples=100000] [--set=tuning] [--seed=3]
#
# A sample has 6 to 200 rows and 2 to 6 columns. Half are drawn from real tables, whose columns pass
# the check when whole, and half from common distributions. Each goes through what a fit does before
# it estimates anything: the check of columns, and the search for derived ones in a chain of arrows.
# A refusal is false unless those columns of the whole table are refused as well.
# The checks were tuned on the tuning packages and on other draws from the distributions; the
# rules on totals, ids and derived columns also on the reported tables under seeds 1 and 2. With
# `--set` the script lists that set's refusals and writes nothing.

library(causalaug)
source(file.path("inst", "bench", "common.R"))
source(bench_file("false-alarms-samples.R"))
set.seed(as.integer(bench_option("seed", 3)))
count <- as.integer(bench_option("samples", 100000))
chosen <- bench_option("set")

# The condition that the checks raise for a table: an error, a message of suspicion, or NULL.
objection <- function(table, plan = TRUE) {
  mention <- NULL
  tryCatch(
    withCallingHandlers(
      {
        read <- causalaug:::prepare_table(table, na_action = "available")
        if (plan) causalaug:::plan_derived(chain_of(names(read$blueprint)), read, NULL)
        mention
      },
      message = function(message) {
        if (inherits(message, "causalaug_suspect_data")) mention <<- message
        invokeRestart("muffleMessage")
      }
    ),
    error = identity
  )
}

chain_of <- function(nodes) {
  as_admg(list(from = utils::head(nodes, -1L), to = nodes[-1L]), nodes = nodes)
}

is_refusal <- function(condition) inherits(condition, "error")

# The complete rows of the columns that pass, without their names, which may say "id".
usable_part <- function(table) {
  table <- table[vapply(table, function(x) mean(is.na(x)) < 0.2, NA)]
  table <- table[seq_len(min(length(table), 60L))]
  names(table) <- sprintf("x%d", seq_along(table))
  table <- table[stats::complete.cases(table), , drop = FALSE]
  table[!vapply(names(table), function(name) is_refusal(objection(table[name], FALSE)), NA)]
}

tables <- unlist(lapply(package_sets[[c(chosen, "report")[[1L]]]], package_tables), FALSE)
tables <- lapply(Filter(length, tables), usable_part)
tables <- Filter(function(table) length(table) >= 2L && nrow(table) >= 12L, tables)

# Columns keep their order, so that the chain runs as the table's author listed them.
sources <- list(
  real = function(rows, columns) {
    table <- pick(tables)
    columns <- sort(sample.int(length(table), min(columns, length(table))))
    rows <- sample.int(nrow(table), min(rows, nrow(table) %/% 2L))
    structure(causalaug:::take_rows(table[columns], rows), whole = table[columns])
  },
  simulated = function(rows, columns) {
    drawn <- lapply(seq_len(columns), function(j) pick(distributions)(rows))
    list2DF(stats::setNames(drawn, sprintf("x%d", seq_len(columns))))
  }
)
draw <- function(source, sizes = sample_sizes) sources[[source]](pick(sizes), pick(2:6))

causes <- c(
  totals = "of totals", missing_code = "code for a", id = "like an id", derived = "is derived",
  text = "as text|differ only"
)

count_refusals <- function(source) {
  samples <- count %/% length(sources)
  found <- lapply(seq_len(samples), function(i) {
    table <- draw(source)
    condition <- objection(table)
    # A column may really be derived from later ones, and then the whole table is refused too.
    whole <- attr(table, "whole")
    if (is_refusal(condition) && !is.null(whole) && is_refusal(objection(whole))) condition <- NULL
    if (is_refusal(condition) && !is.null(chosen)) {
      message(conditionMessage(condition))
      utils::str(table, vec.len = 10L, give.attr = FALSE)
    }
    if (!is.null(condition)) list(is_refusal(condition), conditionMessage(condition))
  })
  found <- found[lengths(found) > 0L]
  refused <- vapply(found, `[[`, NA, 1L)
  texts <- gsub("\\s+", " ", vapply(found[refused], `[[`, "", 2L))
  data.frame(
    source, samples,
    refused = sum(refused), lapply(causes, function(cause) sum(grepl(cause, texts))),
    mentioned = sum(!refused)
  )
}

faults <- list(
  totals = plant_totals,
  minus_9 = function(numbers) list2DF(list(x = plant_code(pick(numbers), -9))),
  nines = function(numbers) list2DF(list(x = plant_code(pick(numbers), NA)))
)

count_found <- function(source, fault, rows) {
  found <- replicate(200L, simplify = FALSE, {
    repeat {
      numbers <- Filter(is_plain_number, draw(source, rows))
      if (length(numbers) && nrow(numbers) == rows) break
    }
    objection(faults[[fault]](numbers), plan = FALSE)
  })
  refused <- vapply(found, is_refusal, NA)
  data.frame(
    source, fault, rows,
    planted = length(found), refused = sum(refused), mentioned = sum(lengths(found) > 0L & !refused)
  )
}

# Faults come first, so that they do not depend on what the samples drew.
grid <- expand.grid(
  source = names(sources), fault = names(faults), rows = c(20L, 50L, 200L), stringsAsFactors = FALSE
)
planted <- do.call(rbind, unname(Map(count_found, grid$source, grid$fault, grid$rows)))
refusals <- do.call(rbind, lapply(names(sources), count_refusals))
print(refusals)
print(stats::aggregate(cbind(planted, refused, mentioned) ~ fault + rows, planted, sum))
if (is.null(chosen)) {
  write_result(refusals, "false-refusals")
  write_result(planted, "false-refusals-planted")
}
