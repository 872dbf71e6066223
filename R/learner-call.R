# How a learner is called.

fit_formula <- function(adapter, job) {
  call_learner(adapter, job, list(job$formula, data = job$data))
}

with_defaults <- function(args, ...) {
  defaults <- list(...)
  c(args, defaults[!names(defaults) %in% names(args)])
}

fit_with <- function(...) {
  function(adapter, job) {
    job$args <- with_defaults(job$args, ...)
    fit_formula(adapter, job)
  }
}

# Learners look `weights` up in the data and then where the formula was made, and keep their call
# for printing. So the call is built from names, which a child of the formula's environment binds.
call_learner <- function(adapter, job, inputs) {
  env <- new.env(parent = environment(job$formula) %||% globalenv())
  args <- c(inputs, job$args)
  check_learner_names(adapter, job, args)
  for (i in seq_along(args)) {
    name <- names(args)[[i]]
    value <- args[[i]]
    if (inherits(value, "formula")) {
      if (i == 1L) environment(args[[i]]) <- env
    } else if (!is_masked(name, value) && !rlang::is_syntactic_literal(value)) {
      assign(paste0(".", name), value, envir = env)
      args[[i]] <- as.name(paste0(".", name))
    }
  }
  bound <- ls(env, all.names = TRUE)
  if (!is.null(job$weights)) {
    env$.weight <- job$weights
    args[[adapter$weights]] <- quote(.weight)
    # A user's wrapper may hand its own argument on, as in `lm(formula, data, weights = weights)`.
    if (is.null(adapter$head)) assign(adapter$weights, job$weights, envir = env)
  }
  env$.learner <- adapter$learner
  model <- eval(as.call(c(adapter$head %||% quote(.learner), args)), env)
  if (job$synthetic) model else anchor_call(model, bound, env)
}

# Arguments that learners evaluate among the columns: the first kind always, and a model keeps them
# for predict(); the second kind when it is the bare name of a column.
masked_arguments <- c("offset", "etastart", "mustart")
column_arguments <- c("cluster", "clusters", "id", "fixed_effects")

is_masked <- function(name, value) {
  name %in% masked_arguments || name %in% column_arguments && is.name(value)
}

# update() evaluates a model's call in the user's frame, which cannot see the bound names.
anchor_call <- function(model, bound, env) {
  stored <- if (is.list(model) && !isS4(model)) .subset2(model, "call")
  if (is.call(stored)) {
    places <- lapply(rlang::set_names(bound), function(name) call("$", env, as.name(name)))
    model[["call"]] <- do.call(substitute, list(stored, places))
  }
  model
}

is_fractional_warning <- function(warning) {
  known <- c("non-integer #successes in a %s glm!", "non-integer counts in a %s glm!")
  conditionMessage(warning) %in% sprintf(gettext(known, domain = "R-stats"), "binomial")
}

# Fractional weights are the point, so binomial()'s complaint about them alone is silenced.
allow_fractional_counts <- function(expr) {
  withCallingHandlers(expr, warning = function(warning) {
    if (is_fractional_warning(warning)) invokeRestart("muffleWarning")
  })
}

# The commonest cause of a learner's error, which it reports as "object not found" or worse.
abort_absent_variables <- function(job, error) {
  absent <- setdiff(all.vars(job$formula), names(job$data))
  found <- mget(absent, environment(job$formula) %||% globalenv(),
    ifnotfound = list(NULL), inherits = TRUE
  )
  absent <- absent[vapply(found, function(value) is.null(value) || is.function(value), NA)]
  if (length(absent)) {
    cli::cli_abort(c(
      "The formula uses {.field {absent}}, which the rows do not have.",
      suggest_names(absent, names(job$data)),
      i = "Augmented rows hold only the columns that the graph or mechanism names."
    ), parent = error, call = job$call)
  }
}

refuse_row_count <- function(what) {
  cli::cli_abort(c(
    "{what} would count synthetic rows as observations.",
    i = "Use {.fn boot_augmented} for uncertainty, and {.fn cv_augmented} to compare models."
  ), class = "causalaug_counts_rows", call = NULL)
}

# Each argument says whether the learner was asked for the option of that name.
refuse_options <- function(...) {
  asked <- names(Filter(isTRUE, list(...)))
  if (length(asked)) refuse_row_count(sprintf("That choice of `%s`", asked[[1L]]))
}

# For a learner whose estimates would be wrong, not just their standard errors.
refuse_fit <- function(what, instead, job) {
  cli::cli_abort(
    c("{what} cannot read these weights as shares of an observation.", i = instead),
    class = c("causalaug_wrong_fit", "causalaug_counts_rows"), call = job$call
  )
}
