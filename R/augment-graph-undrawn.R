# All that a calibrated fit needs of augment_graph() in a bootstrap. A sample of complete rows has
# the types of all the rows and obeys their rules, so only its omitted arrows are tested afresh.

# `key` holds the arguments of augment_graph() that the table and the plans follow from.
remember_graph_job <- function(request, key, table, graphs, settings, call) {
  is_first <- !is.null(request) && is.null(request$rows)
  if (is_first && !anyNA(table$values) && nrow(table$values) == NROW(request$columns[[1L]])) {
    plans <- lapply(graphs, plan_model, merge_copied_rows(table), settings$rules, call)
    job <- list(key = key, table = table, plans = plans, settings = settings)
    assign("graph_job", job, request$memo)
  }
}

# NULL unless the same job was remembered.
recall_graph_job <- function(request, key) {
  job <- request$memo$graph_job
  if (is.null(request$rows) || !identical(key, job$key)) {
    return(NULL)
  }
  weights <- job$table$weights[request$rows]
  table <- list(
    blueprint = job$table$blueprint, values = job$table$values[request$rows, , drop = FALSE],
    weights = weights * (length(weights) / sum(weights))
  )
  settings <- job$settings
  plans <- lapply(job$plans, restore_arrows, table, settings$certain, settings$threads, NULL)
  people <- job$table$weights * tabulate(request$rows, length(job$table$weights))
  new_undrawn(list(
    data = new_frame(request$columns[names(table$blueprint)]), request = request,
    calibration = new_calibration(table, plans, settings$lambda, people)
  ))
}
