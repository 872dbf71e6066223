# Folds and replicates: independent tasks that give the same result under any future plan.

# Calls `task(index, spec)` for each index. Returns `values` (NULL where a task failed) and
# `errors` (NA where it did not). `code` lists the user's functions and formulas within `spec`.
run_tasks <- function(count, task, spec, code, label) {
  seeds <- sample.int(.Machine$integer.max, count)
  state <- globalenv()$.Random.seed
  on.exit(assign(".Random.seed", state, envir = globalenv())) # nolint: object_name_linter.
  bar <- new_progress_bar(label, count, .auto_close = FALSE, .envir = environment())
  on.exit(cli::cli_progress_done(bar), add = TRUE)
  batch <- list(task = task, spec = spec, seeds = seeds, adapters = registry$adapters)

  # A future costs more than a small task, and the sequential plan has no use for one.
  outcomes <- if (inherits(future::plan(), "sequential")) {
    lapply(seq_len(count), function(index) {
      cli::cli_progress_update(set = index - 1L, id = bar)
      run_task(index, batch)
    })
  } else {
    run_on_workers(batch, code, bar)
  }
  relay_warnings(lapply(outcomes, `[[`, "warnings"), label)
  list(values = lapply(outcomes, `[[`, "value"), errors = vapply(outcomes, `[[`, "", "error"))
}

# Works in rounds that grow until they take a few seconds, and shows progress between them.
run_on_workers <- function(batch, code, bar) {
  count <- length(batch$seeds)
  needs <- worker_needs(c(code, unlist(batch$adapters)))
  outcomes <- vector("list", count)
  size <- min(future::nbrOfWorkers(), count)
  done <- 0L
  while (done < count) {
    round <- done + seq_len(min(size, count - done))
    started <- proc.time()[["elapsed"]]
    outcomes[round] <- future.apply::future_lapply(round, run_in_session,
      session = needs$session, work = run_task, batch = batch,
      future.globals = needs$globals, future.packages = needs$packages, future.seed = NULL
    )
    size <- size * ceiling(4 / max(proc.time()[["elapsed"]] - started, 0.05))
    done <- done + length(round)
    cli::cli_progress_update(set = done, id = bar)
  }
  outcomes
}

# Messages are dropped, since the caller's own run on all the rows shows them once.
run_task <- function(index, batch) {
  registry$adapters <- batch$adapters
  set.seed(batch$seeds[[index]], "Mersenne-Twister", "Inversion", "Rejection")
  warnings <- NULL
  error <- NA_character_
  value <- tryCatch(
    withCallingHandlers(batch$task(index, batch$spec),
      message = function(condition) tryInvokeRestart("muffleMessage"),
      warning = function(condition) {
        warnings <<- union(warnings, conditionMessage(condition))
        tryInvokeRestart("muffleWarning")
      }
    ),
    error = function(condition) {
      error <<- conditionMessage(condition)
      NULL
    }
  )
  list(value = value, error = error, warnings = warnings)
}

relay_warnings <- function(warnings, label) {
  warned <- sum(lengths(warnings) > 0L)
  if (warned) {
    cli::cli_warn(c(
      "{warned} of {length(warnings)} {label} gave warnings.", tally_messages(unlist(warnings))
    ))
  }
}

# Warns of failed tasks and returns a data frame of them. Too few successes is an error.
report_failures <- function(errors, label, call, usable = sum(is.na(errors))) {
  failed <- which(!is.na(errors))
  if (length(failed)) {
    text <- c(
      "{length(failed)} of {length(errors)} {label} failed.", tally_messages(errors[failed])
    )
    if (usable < 2L) cli::cli_abort(text, call = call)
    cli::cli_warn(c(text, i = "The results rest on the others; see {.code $failures}."),
      class = "causalaug_failures"
    )
  }
  new_frame(list(index = failed, message = errors[failed]))
}

# Bullets for the three commonest messages.
tally_messages <- function(messages) {
  counts <- utils::head(sort(c(table(messages)), decreasing = TRUE), 3L)
  rlang::set_names(escape_braces(sprintf("%s (%d)", names(counts), counts)), "x")
}
