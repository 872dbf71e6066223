# Which columns an effect is estimated from, in what order, and what each is regressed on.
# src/core/model/effect.h has the method.

# Returns what C_effect_means takes, with the `columns` by name, and `remarks` on what the graph
# alone decides. Without a causal path, `outcome` is NULL.
plan_effect <- function(model, treatment, outcome, mediator, by, call) {
  graph <- fitted_graph(model)
  is <- function(names) graph$nodes %in% names
  what <- paste0("the effect of ", treatment, " on ", outcome, if (!is.null(by)) paste(" by", by))
  found <- identify_effect(graph, is(treatment), is(c(outcome, setdiff(by, treatment))), what, call)
  if (any(found$affected & is(by))) {
    cli::cli_abort(
      "{.arg by} must be a column that {.var {treatment}} does not affect, unlike {.var {by}}.",
      call = call
    )
  }
  between <- found$affected & upstream(graph, some_arrows(graph, TRUE, found$open), is(outcome))
  mediated <- is(NULL)
  if (!is.null(mediator)) {
    astray <- setdiff(mediator, graph$nodes[between])
    if (length(astray)) {
      cli::cli_abort(
        "The graph has no causal path from {.var {treatment}} through {.var {astray}} to
         {.var {outcome}}.",
        call = call
      )
    }
    what <- paste("the part of", what, "that runs through", format_some(mediator))
    mediated <- identify_mediated(graph, found, is(mediator), is(outcome), what, call)
  }

  stage <- is(treatment) + 3L * found$affected - mediated
  sorted <- match(admg_order(graph, names(model$nodes)), graph$nodes)
  sorted <- sorted[order(stage[sorted])]
  sorted <- sorted[(found$relevant | is(treatment))[sorted]]
  columns <- graph$nodes[sorted]
  views <- ifelse(found$district, "own", ifelse(mediated, "mediated", "direct"))
  types <- blueprint_types(model$blueprint[columns])
  is_nominal <- types == "categorical" | types == "ordered" & columns == treatment
  list(
    columns = columns, order = seq_along(columns) - 1L,
    pillows = effect_pillows(graph, found, columns, call),
    levels = unname(is_nominal * lengths(lapply(model$blueprint[columns], `[[`, "levels"))),
    views = unname(core$view[views[sorted]]), treatment = match(treatment, columns) - 1L,
    outcome = if (any(between & is(outcome))) match(outcome, columns) - 1L,
    is_binary = types[[outcome]] == "binary",
    has_dose = types[[treatment]] %in% c("numeric", "count"),
    remarks = effect_remarks(graph, found, treatment, outcome, mediator)
  )
}

# What an open arrow's end is independent of depends on the arrow's direction. So if one lies on the
# way to the outcome, no earlier column is left out of any regression.
effect_pillows <- function(graph, found, columns, call) {
  is_used <- graph$nodes %in% columns
  if (any(found$open & touches(graph, found$affected) & !touches(graph, !is_used))) {
    return(lapply(seq_along(columns) - 1L, function(count) seq_len(count) - 1L))
  }
  unname(plan_graph(project(graph, which(!is_used), call), columns)$pillows)
}

effect_remarks <- function(graph, found, treatment, outcome, mediator) {
  is_outcome <- graph$nodes == outcome
  beside <- some_arrows(graph, !touches(graph, graph$nodes %in% mediator))
  is_direct <- treatment %in% graph$nodes[upstream(graph, beside, is_outcome)]
  added <- graph$added & touches(graph, found$affected) & !touches(graph, !found$relevant)
  c(
    if (!any(found$affected & is_outcome)) {
      "The graph has no causal path between them, so the effect is zero by assumption."
    } else if (length(mediator) && !is_direct) {
      "The graph has no path past the mediator, so the direct effect is zero by assumption."
    },
    if (any(added)) {
      paste0(
        "The data show links that the graph omits, taken here as arrows and not as hidden causes: ",
        format_some(format_edges(graph, added), 4L), "."
      )
    }
  )
}
