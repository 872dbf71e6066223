# Which columns an effect is estimated from, in what order, and what each is regressed on.

# Returns the `columns` by name, of which the treatment affects only those after it, and by their
# places: the `treatment`, `outcome`, `mediators`, each column's `pillows`, and what column_traits()
# gives. `remarks` say what the graph alone decides. Without a causal path, `outcome` is NULL.
plan_effect <- function(model, treatment, outcome, mediator, by, clusters, call) {
  graph <- fitted_graph(model)
  is <- function(names) graph$nodes %in% names
  what <- paste0("the effect of ", treatment, " on ", outcome, if (!is.null(by)) paste(" by", by))
  grouping <- is(setdiff(by, treatment))
  # Parts of an effect differ between the members of a class even where the whole does not.
  settled <- settle_ancestral(graph, is(treatment), is(outcome), grouping, what, call)
  if (is.null(mediator)) graph <- settled
  found <- identify_effect(graph, is(treatment), is(outcome) | grouping, what, call)
  if (any(found$affected & is(by))) {
    cli::cli_abort(
      "{.arg by} must be a column that {.var {treatment}} does not affect, unlike {.var {by}}.",
      call = call
    )
  }
  between <- found$affected & upstream(graph, some_arrows(graph, TRUE, found$open), is(outcome))
  mediated <- mediated_nodes(graph, found, between, treatment, outcome, mediator, what, call)

  stage <- is(treatment) + 3L * found$affected - mediated
  sorted <- match(admg_order(graph, names(model$nodes)), graph$nodes)
  sorted <- sorted[order(stage[sorted])]
  sorted <- sorted[(found$relevant | is(treatment))[sorted]]
  columns <- graph$nodes[sorted]
  pillows <- lapply(effect_pillows(graph, found, columns, call), function(members) {
    columns[members + 1L]
  })
  names(pillows) <- columns
  has_path <- any(between & is(outcome))
  if (has_path && is.null(mediator) && sum(found$district) == 1L) {
    pillows <- skip_idle_mediators(model, pillows, treatment, outcome)
  }
  pillows <- pillows[seq_len(if (has_path) match(outcome, names(pillows)) else length(pillows))]
  columns <- names(pillows)
  # Which value of the treatment a column responds to: the row's own, as those that share a hidden
  # cause with it do, or the one set for the direct or for the mediated paths.
  views <- ifelse(found$district, "own", ifelse(mediated, "mediated", "direct"))
  c(column_traits(model, pillows, treatment, clusters, call), list(
    columns = columns, pillows = lapply(unname(pillows), match, columns),
    views = views[match(columns, graph$nodes)], treatment = match(treatment, columns),
    outcome = if (has_path) length(columns), mediators = match(mediator, columns), by = by,
    group = if (!is.null(by) && by != treatment) length(columns) + 1L, clusters = clusters,
    remarks = effect_remarks(graph, found, treatment, outcome, mediator)
  ))
}

# Flags the nodes that respond to the treatment as it is set for the mediated paths.
mediated_nodes <- function(graph, found, between, treatment, outcome, mediator, what, call) {
  if (is.null(mediator)) {
    return(logical(length(between)))
  }
  astray <- setdiff(mediator, graph$nodes[between])
  if (length(astray)) {
    cli::cli_abort(
      "The graph has no causal path from {.var {treatment}} through {.var {astray}} to
       {.var {outcome}}.",
      call = call
    )
  }
  what <- paste("the part of", what, "that runs through", format_some(mediator))
  refuse_invisible(graph, !touches(graph, !between) & !graph$added, what, call)
  identify_mediated(graph, found, graph$nodes %in% mediator, graph$nodes == outcome, what, call)
}

# Mediators add precision only through the arrows that the graph omits. If it omits none of theirs,
# one regression of the outcome is as precise, and assumes less.
skip_idle_mediators <- function(model, pillows, treatment, outcome) {
  columns <- names(pillows)
  affected <- seq_along(columns) > match(treatment, columns)
  causes <- setdiff(pillows[[outcome]], columns[affected])
  is_idle <- vapply(which(affected), function(k) {
    earlier <- columns[affected & seq_along(columns) < k]
    setequal(pillows[[k]], c(causes, earlier)) && is.null(derived_rule(model, columns[[k]]))
  }, NA)
  if (all(is_idle)) c(pillows[!affected], rlang::set_names(list(causes), outcome)) else pillows
}

# By column: whether it `is_discrete`, enters a regression as indicators (`is_category`), and holds
# fixed effects (`is_fixed`); the `rules` that derive it; and the earlier columns whose arrows to it
# are `omitted` but weighed.
column_traits <- function(model, pillows, treatment, clusters, call) {
  columns <- names(pillows)
  types <- unname(blueprint_types(model$blueprint[columns]))
  causes <- model$data$values[, columns[seq_len(match(treatment, columns) - 1L)], drop = FALSE]
  panel <- find_panel(causes)
  labels <- which(names_clusters(causes, clusters))
  is_fixed <- seq_along(columns) %in% c(panel, labels)
  for (name in columns[is_fixed]) {
    count <- length(unique(causes[, name]))
    if (count > kernel_settings$labels) {
      abort_limit(sprintf("`%s` labels", name), count, kernel_settings$labels, "groups", call)
    }
  }
  is_category <- types == "categorical" | types == "ordered" & columns == treatment | is_fixed
  list(
    is_category = is_category, is_discrete = is_category | types == "binary", is_fixed = is_fixed,
    panel = panel, has_cluster_effects = length(labels) > 0L,
    rules = lapply(columns, placed_rule, model, columns),
    omitted = lapply(seq_along(columns), function(k) {
      omitted_members(model, columns[[k]], setdiff(columns[seq_len(k - 1L)], pillows[[k]]), columns)
    })
  )
}

# The rule that derives a column from earlier ones, if any, with their places among `columns`.
placed_rule <- function(name, model, columns) {
  rule <- derived_rule(model, name)
  sources <- match(names(model$nodes)[rule$sources + 1L], columns)
  if (length(sources) && isTRUE(all(sources < match(name, columns)))) {
    utils::modifyList(rule, list(column = match(name, columns) - 1L, sources = sources - 1L))
  }
}

# The places among `columns` of the `others` whose omitted link to `name` has weight, and its prior
# `scales`. The model lists the larger links, and gives one scale for the rest.
omitted_members <- function(model, name, others, columns) {
  links <- model$omitted
  partners <- ifelse(links$to == name, links$from, ifelse(links$from == name, links$to, NA))
  scales <- as.double(links$scale)[match(others, partners)]
  scales[is.na(scales)] <- if (is_certain(model$certain, name)) 0 else model$omitted_scale
  list(columns = match(others[scales > 0], columns), scales = scales[scales > 0])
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
      "The graph has no path past the mediator, so the direct effect is taken to be near zero."
    },
    if (any(added)) {
      paste0(
        "The data show links that the graph omits, taken here as arrows and not as hidden causes: ",
        format_some(format_edges(graph, added), 4L), "."
      )
    }
  )
}
