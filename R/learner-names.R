# Some learners write a formula's names out as text and parse them again. They then fail on a name
# that needs backticks, or run it as code.

# The packages that were seen to keep such names as they are, and those that never do. The others
# may, in some of their arguments.
keeps_names <- c(
  "stats", "MASS", "nnet", "survival", "lme4", "lmerTest", "AER", "ivreg", "estimatr", "quantreg",
  "survey", "rpart", "ranger", "randomForest", "gbm", "earth", "e1071", "causalaug"
)
parses_names <- c("mgcv", "nlme", "plm")

# `args` are those of the learner's call.
check_learner_names <- function(adapter, job, args) {
  code <- Filter(is.language, args)
  names <- intersect(c(unlist(lapply(code, all.vars)), args[["index"]]), names(job$data))
  names <- names[names != make.names(names)]
  package <- if (is.null(adapter$name)) "" else environmentName(environment(adapter$learner))
  if (!package %in% parses_names && !identical(adapter$name, "rlm")) {
    env <- environment(job$formula) %||% globalenv()
    names <- if (!package %in% keeps_names) Filter(function(name) could_run(name, env), names)
  }
  if (length(names)) {
    cli::cli_abort(c(
      "This learner may read the column name{?s} {.val {names}} as R code.",
      i = "Rename the data's columns first, as {.code names(data) <- make.names(names(data))} does."
    ), class = "causalaug_unsafe_name", call = job$call)
  }
}

# Whether the text could call a function that exists. "Income (USD)" could not.
could_run <- function(name, env) {
  words <- regmatches(name, gregexpr("[[:alnum:]._]+|%[^%]*%", name))[[1L]]
  grepl("[(%]", name) && any(vapply(words, exists, NA, envir = env, mode = "function")) ||
    grepl("`|::|<<-|[\"'$@].*[(]", name)
}
