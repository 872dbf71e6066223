# Predictions on the scale of the outcome: numbers, classes, or a probability for each class.

# The model's class decides, so a wrapper's model is read as its learner's would be.
predict_outcome <- function(model, newdata) {
  bare <- unseal(model)
  predict <- function(...) find_generic("predict", model)(model, newdata, ...)
  if (inherits(bare, "ranger")) {
    predict(verbose = FALSE)$predictions
  } else if (inherits(bare, "randomForest")) {
    predict(type = if (bare$type == "regression") "response" else "prob")
  } else if (inherits(bare, c("polr", "multinom"))) {
    one_row_matrix(predict(type = "probs"), nrow(newdata))
  } else if (inherits(bare, c("lda", "qda"))) {
    predict()$posterior
  } else if (inherits(bare, c("glmnet", "cv.glmnet"))) {
    check_one_penalty(bare)
    first_slice(predict(type = "response"))
  } else if (inherits(bare, "gbm")) {
    first_slice(predict(type = "response", n.trees = bare$n.trees))
  } else if (inherits(bare, "merMod")) {
    predict(type = "response", allow.new.levels = TRUE)
  } else if (inherits(bare, c("glm", "earth")) || offers_response(bare)) {
    predict(type = "response")
  } else {
    predict()
  }
}

# A registered `predict` was written for the learner's own model.
predict_with <- function(predict, model, newdata) {
  if (identical(predict, predict_outcome)) {
    return(predict(model, newdata))
  }
  predict(unseal(model), apply_levels(newdata, attr(model, "predictors", exact = TRUE)))
}

# Many models predict on the scale of their link unless told otherwise.
offers_response <- function(model) {
  for (class in class(model)) {
    method <- utils::getS3method("predict", class, optional = TRUE)
    if (!is.null(method)) {
      type <- formals(method)["type"]
      return(any(c("link", "response") %in% as.character(type[[1L]])))
    }
  }
  FALSE
}

# One row's probabilities come as a vector.
one_row_matrix <- function(predicted, rows) {
  if (rows == 1L && length(predicted) > 1L) t(predicted) else predicted
}

first_slice <- function(x) {
  if (length(dim(x)) == 3L) array(x, dim(x)[1:2], dimnames(x)[1:2]) else x
}

check_one_penalty <- function(model) {
  if (inherits(model, "glmnet") && length(model$lambda) != 1L) {
    cli::cli_abort(c(
      "glmnet needs one penalty for each candidate.",
      i = "Give them as {.code settings = data.frame(lambda = c(0.01, 0.1, 1))}."
    ), call = NULL)
  }
}

# A model of a matrix has its design to do this.
keep_levels <- function(model, levels) {
  coded <- !is.null(attr(unseal(model), "design", exact = TRUE))
  if (any(!length(levels), coded, !is.object(model), isS4(model), is.data.frame(model))) {
    return(model)
  }
  attr(model, "predictors") <- levels
  prepend_class(model, "augmented_levels")
}

# Learners differ in their name for the new rows.
#' @export
predict.augmented_levels <- function(object, ...) {
  args <- list(...)
  rows <- Position(is.data.frame, args)
  if (!is.na(rows)) args[[rows]] <- apply_levels(args[[rows]], attr(object, "predictors"))
  class(object) <- setdiff(class(object), "augmented_levels")
  do.call(stats::predict, c(list(object), args), envir = parent.frame())
}
