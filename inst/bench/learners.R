# Test loss of each learner with default augmentation, as a ratio to the same learner without it,
# on the report half of the benchmark tables. Classifiers predict the target cut into equal classes
# (ties at random) before any splitting or augmenting, and are scored by the Brier score.
# Run from the package root:
#   Rscript inst/bench/learners.R [--data=folder] [--splits=4]

library(causalaug)
source(file.path("inst", "bench", "common.R"))
source(bench_file("tables.R"))

all_columns <- function(train, target) reformulate(setdiff(names(train), target), target)

# Smooths of up to four columns, as many as the real rows can identify.
smooth_formula <- function(train, target) {
  terms <- setdiff(names(train), target)
  rich <- which(vapply(train[terms], function(x) is.numeric(x) && length(unique(x)) > 10L, NA))
  smooth <- head(rich, min(4L, nrow(train) %/% 15L))
  terms[smooth] <- sprintf("s(%s, k = 6)", terms[smooth])
  reformulate(terms, target)
}

# Both arms use the penalty that suits the real rows, which favours the unaugmented one.
tuned_penalty <- function(train, formula) {
  list(lambda = fit_augmented(train, glmnet::cv.glmnet, formula, nfolds = 5L)$lambda.min)
}

# `bare` names the argument through which the weights are also passed with no correction.
case <- function(learner, ..., classes = 0L, formula = all_columns, tune = NULL, bare = NULL) {
  list(
    learner = learner, args = list(...), classes = classes, formula = formula, tune = tune,
    bare = bare
  )
}

learners <- list(
  lm = case(lm),
  gam = case(mgcv::gam, formula = smooth_formula, bare = "weights"),
  rpart = case(rpart::rpart, xval = 0L, bare = "weights"),
  ranger = case(ranger::ranger, num.trees = 100L, num.threads = 1L, bare = "case.weights"),
  randomForest = case(randomForest::randomForest, ntree = 100L),
  glmnet = case(glmnet::glmnet, tune = tuned_penalty),
  xgboost = case(xgboost::xgboost, nrounds = 50L, max_depth = 3L, eta = 0.1, nthread = 1L),
  rq = case(quantreg::rq, method = "fn"),
  feols = case(fixest::feols, nthreads = 1L, notes = FALSE),
  svm = case(e1071::svm, fitted = FALSE),
  "glm (2 classes)" = case(glm, family = binomial, classes = 2L),
  "ranger (2 classes)" = case(ranger::ranger,
    num.trees = 100L, num.threads = 1L, probability = TRUE, classes = 2L
  ),
  "multinom (3 classes)" = case(nnet::multinom, classes = 3L),
  "polr (3 classes)" = case(MASS::polr, Hess = FALSE, classes = 3L)
)

cut_target <- function(table, classes) {
  if (classes) {
    ranks <- withr::with_seed(1L, rank(table$data[[table$target]], ties.method = "random"))
    table$data[[table$target]] <- cut(ranks, classes, letters[1:classes], ordered_result = TRUE)
  }
  table
}

test_loss <- function(model, learner, test, target) {
  predicted <- causalaug:::find_adapter(learner)$predict(model, test)
  y <- test[[target]]
  if (!is.factor(y)) {
    return(mean((y - predicted)^2))
  }
  mean(causalaug:::brier_score(y, causalaug:::as_probabilities(predicted, levels(y), length(y))))
}

# A learner that fails, as polr does on separated classes, gives NA and is counted.
score_learner <- function(case, parts, rows, target) {
  formula <- case$formula(parts$train, target)
  args <- c(case$args, if (!is.null(case$tune)) case$tune(parts$train, formula))
  score <- function(fit, ...) {
    tryCatch(
      suppressWarnings(test_loss(do.call(fit, c(...)), case$learner, parts$test, target)),
      error = function(error) NA
    )
  }
  adapted <- function(data) score(fit_augmented, list(data, case$learner, formula), args)
  bare <- if (!is.null(case$bare)) {
    score(case$learner, list(formula, data = rows), setNames(list(rows$.weight), case$bare), args)
  }
  c(none = adapted(parts$train), augmented = adapted(rows), bare = if (is.null(bare)) NA else bare)
}

score_table <- function(table, splits) {
  do.call(rbind, lapply(c(0L, 2L, 3L), function(classes) {
    cases <- Filter(function(case) case$classes == classes, learners)
    losses <- vapply(seq_len(splits), function(split) {
      parts <- split_table(cut_target(table, classes), split)
      withr::local_seed(split)
      rows <- augment_graph(parts$train, table$graph, threads = 1L)
      vapply(cases, score_learner, numeric(3L), parts, rows, table$target)
    }, matrix(0, 3L, length(cases)))
    ratio <- function(arm) {
      apply(losses, 2L, function(x) geometric_mean(na.omit(x[arm, ] / x[1L, ])))
    }
    data.frame(
      learner = names(cases), splits, ratio = ratio(2L), bare_ratio = ratio(3L),
      failed_unaugmented = rowSums(is.na(losses[1L, , ])),
      failed_augmented = rowSums(is.na(losses[2L, , ]))
    )
  }))
}

tables <- Filter(function(table) table$half == "report", bench_tables(bench_option("data")))
results <- do.call(rbind, Map(function(name, table) {
  cbind(table = name, score_table(table, as.integer(bench_option("splits", 4L))))
}, names(tables), tables))
write_result(results, "learners")
print(round(xtabs(ratio ~ learner + table, results), 2L))
print(aggregate(ratio ~ learner, results, geometric_mean))
print(aggregate(bare_ratio ~ learner, results, geometric_mean))
