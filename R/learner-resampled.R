# Learners that ignore weights, and so are given a resample.

# The cost is paid for each row. Class probabilities come from a cross-validation inside svm().
adjust_svm <- function(args, job) {
  refuse_options(cross = args[["cross"]] > 0, probability = args[["probability"]])
  args$cost <- (args[["cost"]] %||% 1) * effective_size(job) / job$rows
  args
}

adjust_discriminant <- function(args, job) {
  refuse_options(CV = args[["CV"]])
  args
}

# Both divide sums of squares by the rows less the means: lda() over all classes, qda() in each.
finish_discriminant <- function(model, job) {
  share <- job$n / job$rows
  rows <- if (inherits(model, "lda")) model$N / length(model$counts) else model$counts
  inflation <- pmax((rows - 1) / (rows - 1 / share), 1)
  model$scaling <- model$scaling / rep(sqrt(inflation), each = length(model$scaling) / length(rows))
  if (!is.null(model$ldet)) model$ldet <- model$ldet + ncol(model$means) * log(inflation)
  model$counts <- model$counts * share
  guard_model(model, job, "print")
}
