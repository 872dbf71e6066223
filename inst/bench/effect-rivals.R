# Each estimator of the effect of `t` on `y`, for the designs of effect-designs.R.

`%||%` <- rlang::`%||%`

# Both rivals are told the best adjustment set and the outcome's family. Without a set they can only
# adjust for the treatment's measured causes.
rival_effects <- function(data, design) {
  adjust <- design$adjust %||% intersect("x", names(data))
  x <- model.matrix(reformulate(c("1", adjust)), data)
  family <- get(design$family)()
  fit <- function(x, y, family, at) {
    slopes <- suppressWarnings(glm.fit(x, y, family = family))$coefficients
    family$linkinv(drop(at %*% replace(slopes, is.na(slopes), 0)))
  }
  is_binary <- all(data$t %in% 0:1)
  low <- if (is_binary) 0 * data$t else data$t
  worlds <- rbind(cbind(x, low), cbind(x, low + 1))
  means <- matrix(fit(cbind(x, data$t), data$y, family, worlds), ncol = 2L)
  aipw <- if (is_binary) {
    chance <- pmin(pmax(fit(x, data$t, binomial(), x), 0.01), 0.99)
    arm <- function(is_in, chance) {
      mean <- fit(x[is_in, , drop = FALSE], data$y[is_in], family, x)
      mean(mean + is_in * (data$y - mean) / chance)
    }
    arm(data$t == 1, chance) - arm(data$t == 0, 1 - chance)
  }
  c(regression = mean(means[, 2L] - means[, 1L]), aipw = aipw %||% NA)
}

# A user whose effect is refused for a link that chance made is told to insist on the graph.
own_effect <- function(data, graph) {
  # A real covariate's greatest values may look like codes for a missing one.
  numbers <- names(Filter(function(x) is.numeric(x) && length(unique(x)) > 2L, data))
  types <- rlang::rep_named(grep("^x", numbers, value = TRUE), "numeric")
  estimate <- function(certain) {
    model <- learn_causal_model(data, graph,
      types = if (length(types)) types, certain = certain, threads = 1
    )
    effect <- suppressWarnings(estimate_effect(model, "t", "y"))
    unlist(effect[c("estimate", "conf.low", "conf.high")])
  }
  tryCatch(estimate(FALSE), causalaug_open_direction = function(error) estimate(TRUE))
}
