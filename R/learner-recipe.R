#' Augment the training rows in a recipe
#'
#' Adds synthetic rows to the training data of a tidymodels recipe, and leaves new data alone. In
#' cross-validation the model is therefore always scored on real rows. Put this step before those
#' that make dummies or transform columns.
#'
#' A workflow may or may not pass weights on, so the step makes its rows right either way: a heavy
#' row is repeated until all weigh about the same, which gives up to four times as many rows. For
#' exact weights that sum to the number of real rows, add a column of
#' `hardhat::importance_weights()` to the data, all 1, and name it in
#' `workflows::add_case_weights()`. Without such a column the step returns the rows of
#' [resample_augmented()].
#'
#' parsnip makes none of the corrections that [fit_augmented()] does. Models that count rows see
#' more of them, so tune `min_n` over larger values, and take no standard error or out-of-bag error
#' from the fitted engine.
#'
#' @param recipe A recipe.
#' @param augment A function that takes real rows and returns augmented ones. Case weights that
#'   differ between rows reach it as a numeric column, to be passed on as its `weights`.
#' @param lambda A number from 0 to 1, `tune()`, or `NULL` for the share of the weight that
#'   `augment` gives the synthetic rows. At 0 there is no augmentation.
#' @param id A string that names the step.
#' @param range Two numbers: the least and greatest `lambda` to try.
#' @return `step_augment()` returns the recipe with the step added. `augment_lambda()` returns the
#'   dials parameter that `tune()` stands for.
#' @examplesIf requireNamespace("recipes", quietly = TRUE)
#' train <- gss[1:100, ]
#' train$w <- hardhat::importance_weights(rep(1, 100))
#' recipe <- recipes::recipe(occ ~ ., train) |>
#'   step_augment(function(rows) augment_graph(rows, gss_graph), lambda = 0.5) |>
#'   recipes::prep()
#' nrow(recipes::bake(recipe, new_data = NULL))
#' nrow(recipes::bake(recipe, new_data = gss[101:105, ]))
#' @export
step_augment <- function(recipe, augment, lambda = NULL, id = recipes::rand_id("augment")) {
  rlang::check_installed("recipes")
  if (!inherits(recipe, "recipe")) {
    abort_argument(recipe, "a recipe", "recipe", rlang::current_env())
  }
  check_function(augment)
  if (!is.null(lambda) && !is.call(lambda)) check_number(lambda, 0, 1)
  check_string(id)
  recipes::add_step(recipe, recipes::step(
    "augment",
    augment = augment, lambda = lambda, required = NULL, role = NA, trained = FALSE, skip = TRUE,
    id = id
  ))
}

#' @rdname step_augment
#' @export
augment_lambda <- function(range = c(0, 0.95)) {
  rlang::check_installed("dials")
  dials::new_quant_param(
    type = "double", range = range, inclusive = c(TRUE, TRUE),
    label = c(lambda = "Weight of the synthetic rows")
  )
}

# nolint start: object_name_linter.

#' @rawNamespace S3method(recipes::prep, step_augment)
prep.step_augment <- function(x, training, info = NULL, ...) {
  if (!is.null(x$lambda)) check_number(x$lambda, 0, 1, arg = "lambda")
  x$required <- info$variable[info$role %in% c("predictor", "outcome")]
  x$trained <- TRUE
  x
}

#' @rawNamespace S3method(recipes::bake, step_augment)
bake.step_augment <- function(object, new_data, ...) {
  if (isTRUE(object$lambda == 0)) {
    return(new_data)
  }
  data <- check_real_rows(new_data, NULL)
  column <- names(Filter(hardhat::is_case_weights, data))
  given <- if (length(column)) as.double(bare_values(data[[column]]))
  uneven <- any(given != given[1L])
  if (length(column)) data[[column]] <- if (uneven) given

  rows <- run_augment(object$augment, data, NULL)
  check_step_rows(rows, object$required, if (uneven) column)
  if (!is.null(object$lambda)) rows <- set_lambda(rows, object$lambda, call = NULL)
  if (!length(column)) {
    return(tibble::as_tibble(plain_frame(resample_augmented(rows))))
  }
  parts <- split_weights(rows, NULL)
  even <- even_out(parts$weights)
  rows <- take_rows(parts$data, even$rows)
  rows[[column]] <- hardhat::importance_weights(even$weights)
  tibble::as_tibble(rows[intersect(names(new_data), names(rows))])
}

# nolint end

# Copies of the rows in proportion to their weights, and weights for the copies. Only a row that is
# too light for one copy is left to chance.
even_out <- function(weights) {
  unit <- max(min(weights), mean(weights) / 4)
  size <- ceiling(snap_to_whole(sum(weights) / unit))
  rows <- sort(systematic_sample(weights, size))
  shares <- pmax(weights, sum(weights) / size)[rows] / tabulate(rows)[rows]
  list(rows = rows, weights = shares * sum(weights) / sum(shares))
}

check_step_rows <- function(rows, required, survey_column) {
  if (is.null(rows[[".weight"]])) {
    cli::cli_abort("{.arg augment} must return rows with a {.field .weight} column.", call = NULL)
  }
  absent <- setdiff(required, names(rows))
  if (length(absent)) {
    cli::cli_abort(c(
      "The augmented rows lack {.var {absent}}, which the model would use.",
      i = "Add {cli::qty(absent)}{?it/them} to the graph, or take {?it/them} out of the recipe."
    ), call = NULL)
  }
  info <- augmentation_info(rows)
  if (length(survey_column) && !is.null(info)) {
    real <- info$weight[!is_synthetic(rows, info)]
    if (length(real) && all(real == real[[1L]])) {
      cli::cli_abort(c(
        "{.arg augment} ignored the case weights in {.var {survey_column}}.",
        i = "Pass them on with {.code weights = \"{survey_column}\"}."
      ), call = NULL)
    }
  }
}

#' @export
print.step_augment <- function(x, ...) {
  lambda <- if (!is.null(x$lambda)) paste0(", lambda = ", format(x$lambda))
  cli::cli_bullets(c("*" = paste0("Causal augmentation of the training rows", lambda)))
  invisible(x)
}

#' @export
tidy.step_augment <- function(x, ...) {
  tibble::tibble(lambda = if (is.numeric(x$lambda)) x$lambda else NA_real_, id = x$id)
}

#' @importFrom generics tunable
#' @export
tunable.step_augment <- function(x, ...) {
  tibble::tibble(
    name = "lambda", call_info = list(list(pkg = "causalaug", fun = "augment_lambda")),
    source = "recipe", component = "step_augment", component_id = x$id
  )
}

#' @importFrom generics required_pkgs
#' @export
required_pkgs.step_augment <- function(x, ...) "causalaug"
