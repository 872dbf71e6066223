# Progress bars for work that is usually too quick to need one.

# Returns a function of the share of the work that is done. The bar belongs to the frame `env`. It
# costs more than a small job does, so it is made only after `wait` seconds, and redrawn as seldom.
progress_reporter <- function(label, env = caller_env(), wait = 0.1) {
  force(env)
  due <- unclass(Sys.time()) + wait
  bar <- NULL
  function(share) {
    now <- unclass(Sys.time())
    if (now >= due) {
      due <<- now + wait
      bar <<- bar %||% new_progress_bar(label, 1000L, .envir = env, waited = wait)
      cli::cli_progress_update(set = floor(999 * share), id = bar, .envir = env)
    }
  }
}

# Shows once the work has lasted a second, of which it has `waited` so much.
new_progress_bar <- function(label, total, ..., waited = 0) {
  rlang::local_options(cli.progress_show_after = getOption("cli.progress_show_after", 1 - waited))
  cli::cli_progress_bar(label, total = total, ...)
}
