#' Learn the mechanism that several domains share
#'
#' Mechanism transfer assumes that every domain (a country, a school, a firm) makes its rows by one
#' invertible map from independent components, and that domains differ in how those components are
#' distributed. `learn_mechanism()` estimates the map from source domains, as an ensemble of
#' invertible networks. [augment_transfer()] then uses it to enlarge a few rows from a new domain.
#'
#' @section Methods:
#' `"likelihood"` starts from the linear map that best decorrelates all domains at once, and bends
#' it by maximum likelihood, with each domain's means and variances profiled out. Each member of the
#' ensemble holds out a fifth of the data, and stops when the loss there stops falling. The map
#' stays linear unless bending is clearly better. The method also learns how much the domains depart
#' from the shared map, so that a target may depart from it too.
#'
#' `"contrastive"` is the generalised contrastive learning of Teshima, Sato and Sugiyama (2020),
#' with their settings as defaults. It has no rule for stopping: keep `checkpoints`, and choose
#' among them with the `epoch` argument of [augment_transfer()].
#'
#' | | `layers` | `hidden` | `epochs` | `ensemble` | `batch_size` | rate | decay |
#' |---|---|---|---|---|---|---|---|
#' | likelihood | 6 | 15 | by itself | 8 | 128 | 0.02 | 0.01 |
#' | contrastive | 8 | 10 | 300 | 1 | 32 | 0.001 | 0.01 |
#'
#' @section Data:
#' Columns must be numbers, counts or dates. Factors, text, logicals and two-valued columns are
#' refused by name, since an invertible map cannot make discrete values. So are columns that are
#' constant within domains, collinear, or derived from others. Use `columns` to leave them out. A
#' time column in a plain data frame is a variable like any other unless you leave it out too.
#'
#' Each domain needs three rows or more, and the theory needs at least 2d + 1 domains for d columns.
#' At most 100 columns may enter.
#'
#' @param data A data frame of rows from the source domains.
#' @param domain A string: the column that says which domain a row is from. For a
#'   [plm::pdata.frame()] it defaults to the first index, and the time index is left out.
#' @param method A string: `"likelihood"` or `"contrastive"`.
#' @param flow A string: the monotone map in each coupling layer. `"affine"` is the quickest;
#'   `"sigmoidal"` and `"polynomial"` (a sum of squares) bend more in each layer.
#' @param layers A whole number of coupling layers, up to 64. With 0 the likelihood's map is linear.
#' @param hidden A whole number of hidden units in each coupling layer, up to 1024.
#' @param epochs A whole number of passes over the data, which are then all run, on all rows.
#' @param ensemble A whole number of networks to train, up to 100.
#' @param threads A whole number of threads; see [causalaug_limits].
#' @param columns A character vector of the columns that enter. By default, all but `domain` and
#'   `weights`.
#' @param weights A string: the name of a column of survey weights.
#' @param types A named character vector that overrides inferred types, such as
#'   `c(grade = "numeric")` for labelled codes.
#' @param na_action A string: `"fail"` on missing values, or `"drop"` their rows.
#' @param checkpoints A vector of whole numbers: epochs at which to keep the networks, besides the
#'   last. The contrastive method keeps every 20th by default.
#' @param learning_rate,weight_decay Numbers: Adam's step size, and its L2 penalty. The
#'   likelihood's penalty is on the distance from the linear starting point.
#' @param batch_size A whole number of rows for each step.
#' @param classifier_hidden A whole number of hidden units for each component in the contrastive
#'   method's classifier.
#' @param filter `TRUE` or `FALSE`: whether to fit a one-class support vector machine to the
#'   sources, with which [augment_transfer()] drops unusual rows. Needs the e1071 package.
#' @return A [mechanism], which is a plain list that [saveRDS()] can keep.
#' @references Teshima, T., Sato, I. and Sugiyama, M. (2020). Few-shot domain adaptation by causal
#'   mechanism transfer. \doi{10.48550/arXiv.2002.03497}
#' @seealso [augment_transfer()], [to_components()], [check_mechanism()]
#' @export
#' @examples
#' sources <- gasoline[gasoline$country != "AUSTRIA", ]
#' measures <- c("lgaspcar", "lincomep", "lrpmg", "lcarpcap")
#' mechanism <- learn_mechanism(sources, domain = "country", columns = measures)
#' mechanism
learn_mechanism <- function(data, domain = NULL, method = c("likelihood", "contrastive"),
                            flow = c("affine", "sigmoidal", "polynomial"), layers = NULL,
                            hidden = NULL, epochs = NULL, ensemble = NULL, threads = NULL,
                            columns = NULL, weights = NULL, types = NULL,
                            na_action = c("fail", "drop"), checkpoints = NULL,
                            learning_rate = NULL, weight_decay = NULL, batch_size = NULL,
                            classifier_hidden = 10L, filter = FALSE) {
  call <- rlang::current_env()
  settings <- training_settings(rlang::arg_match(method), rlang::arg_match(flow), list(
    layers = layers, hidden = hidden, epochs = epochs, ensemble = ensemble, threads = threads,
    checkpoints = checkpoints, learning_rate = learning_rate, weight_decay = weight_decay,
    batch_size = batch_size, classifier_hidden = classifier_hidden
  ), call)
  if (check_flag(filter)) rlang::check_installed("e1071", "to filter rows.")
  sources <- read_sources(data, domain, columns, weights, types, rlang::arg_match(na_action), call)
  check_network_size(settings, sources$panel, call)
  note_few_domains(sources$panel)
  trained <- train_ensemble(sources, settings, call)
  new_mechanism(c(
    settings[c("method", "flow", "hidden", "checkpoints")], sources$description, trained,
    list(support = if (filter) fit_support(sources$panel$values))
  ))
}

training_defaults <- list(
  likelihood = list(
    layers = 6L, hidden = 15L, ensemble = 8L, learning_rate = 0.02, weight_decay = 0.01,
    batch_size = 128L
  ),
  contrastive = list(
    layers = 8L, hidden = 10L, epochs = 300L, ensemble = 1L, learning_rate = 1e-3,
    weight_decay = 0.01, batch_size = 32L
  )
)

# Zero epochs stands for stopping by itself.
training_settings <- function(method, flow, given, call) {
  given <- c(given[!vapply(given, is.null, NA)], training_defaults[[method]])
  count <- function(name, min, max) check_count(given[[name]], min, max, arg = name, call = call)
  rate <- function(name, min) check_number(given[[name]], min, arg = name, call = call)
  contrastive <- method == "contrastive"
  epochs <- if (is.null(given[["epochs"]])) 0L else count("epochs", 1, 1e5)
  list(
    method = method, flow = flow, epochs = epochs,
    layers = count("layers", as.integer(contrastive), core$max_layers),
    hidden = count("hidden", 1, core$max_hidden), ensemble = count("ensemble", 1, core$max_members),
    threads = check_threads(given[["threads"]], call),
    checkpoints = check_checkpoints(given[["checkpoints"]], epochs, contrastive, call),
    learning_rate = rate("learning_rate", 0), weight_decay = rate("weight_decay", 0),
    batch_size = count("batch_size", if (contrastive) 1 else 8, 4096),
    classifier_hidden = count("classifier_hidden", 1, core$max_hidden)
  )
}

check_checkpoints <- function(checkpoints, epochs, contrastive, call) {
  if (epochs == 0L) {
    if (length(checkpoints)) cli::cli_abort("{.arg checkpoints} needs {.arg epochs}.", call = call)
    return(integer())
  }
  checkpoints <- checkpoints %||% if (contrastive) 20L * seq_len(epochs %/% 20L) else integer()
  if (!is.numeric(checkpoints) || !all(checkpoints %in% seq_len(epochs))) {
    wanted <- paste("whole numbers from 1 to", format_count(epochs))
    abort_argument(checkpoints, wanted, "checkpoints", call)
  }
  sort(unique(c(as.integer(checkpoints), epochs)))
}

# Bounds the time of one step, so that interrupts are seen, and the memory of the whole ensemble.
check_network_size <- function(settings, panel, call) {
  d <- ncol(panel$values)
  per_unit <- d / 2 * c(affine = 3, sigmoidal = 11, polynomial = 6)[[settings$flow]]
  weights <- settings$layers * (d^2 + (settings$hidden + 1) * per_unit)
  step <- weights * max(settings$batch_size, 128)
  if (step > 128e6) abort_limit("Each step needs", step, 128e6, "multiplications", call)
  classifier <- (settings$method == "contrastive") * (d + 8) * settings$classifier_hidden
  cells <- settings$ensemble * (
    weights * (6 + 2 * length(settings$checkpoints)) + 4 * classifier * length(panel$starts) +
      settings$batch_size * (settings$layers + 2) * (settings$hidden + 7 * d) +
      2 * nrow(panel$values)
  )
  if (cells > limits$cells) abort_limit("Training needs", cells, limits$cells, "cells", call)
}

note_few_domains <- function(panel) {
  domains <- length(panel$starts) - 1L
  d <- ncol(panel$values)
  if (domains < 2L * d + 1L) {
    rlang::inform(class = "causalaug_few_domains", sprintf(
      "With %d domains for %d columns, identifiability is not guaranteed: that needs %d domains.",
      domains, d, 2L * d + 1L
    ))
  }
}
