# Evaluates `code` with copies of the package's functions that see a recording `.Call()`.
record_routine_calls <- function(code) {
  package <- asNamespace("causalaug")
  calls <- list()
  spy <- new.env(parent = package)
  spy[[".Call"]] <- function(routine, ...) {
    calls[[routine$name]] <<- calls[[routine$name]] %||% list(...)
    .Call(routine, ...)
  }
  for (name in ls(package)) {
    value <- package[[name]]
    if (is.function(value) && identical(environment(value), package)) {
      environment(value) <- spy
      spy[[name]] <- value
    }
  }
  makeActiveBinding("calls", function() calls, spy)
  suppressMessages(eval(code, spy))
  calls
}

# Small calls that between them reach every routine. Add to this with each new one.
routine_examples <- quote({
  graph <- as_admg(data.frame(from = c("a", "b"), to = c("b", "c"), type = c("o->", "<->")))
  admg_order(graph, "c")
  admg_blanket(graph, "a")
  admg_districts(graph)
  admg_separated(graph, "a", "c", "b")
  admg_project(graph, "b")

  cars <- transform(mtcars[c("mpg", "wt", "cyl")], cyl = factor(cyl), square = wt^2)
  discover_lingam(mtcars[c("mpg", "wt", "hp")])
  augment_graph(cars, list(mpg ~ wt + cyl, square ~ wt, cyl ~ wt), size = 20)
  augment_graph(cars, list(mpg ~ cyl, square ~ wt), method = "tree")
  cars$geared <- mtcars$am * mtcars$qsec
  cars$manual <- mtcars$am
  roads <- list(mpg ~ wt + cyl + geared, square ~ wt, geared ~ manual)
  model <- learn_causal_model(cars, roads)
  predict(model, cars[1:2, ], "mpg", interval = "prediction")
  summary(model)
  check_graph(cars[1:3], list(mpg ~ wt, cyl ~ wt))
  chained <- augment_graph(cars[1:3], list(wt ~ cyl, mpg ~ wt), size = 200, certain = TRUE)
  calibration <- augmentation_info(chained)$calibration
  problem <- calibration_problem(calibration, cars, mpg ~ cyl)
  stand_in_variance(problem, tilt_weights(problem, implied_moves(problem), calibration$weights))
  augment_graph(cars[c("geared", "manual")], geared ~ manual, method = "tree")
  resample_augmented(chained, 10)
  learn_causal_model(airquality[1:20, 1:3], Ozone ~ Solar.R + Wind, na_action = "available")
  predict(krr(mpg ~ wt, cars), cars)

  panel <- data.frame(site = rep(1:6, each = 12), x = rexp(72), y = rnorm(72))
  mechanism <- learn_mechanism(panel, "site", layers = 1, hidden = 2, epochs = 1, ensemble = 1)
  from_components(mechanism, to_components(mechanism, panel[1:4, ]))
  augment_transfer(panel[1:6, ], mechanism, size = 20)
  check_mechanism(mechanism, panel)

  # Routines that only tests call.
  .Call(C_vector_width, 64L)
  .Call(C_matrix_product, diag(2), diag(2), 0L, diag(2))
  .Call(C_exp_or_log, 1, TRUE)
  training <- calls$train_flows
  .Call(C_flow_objective, training[[1]], training[[2]], NULL)
})

# The arguments of one valid call to each routine, by name.
valid_routine_calls <- function() {
  examples <- call("{", routine_examples, effect_examples, transfer_routine_examples)
  withr::with_seed(1, record_routine_calls(examples))
}

call_routine <- function(name, arguments) {
  routine <- get(paste0("C_", name), asNamespace("causalaug"))
  do.call(.Call, c(list(routine), arguments), quote = TRUE)
}
