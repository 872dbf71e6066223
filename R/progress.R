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
      bar <<- bar %||% cli::cli_progress_bar(label, total = 1000L, .envir = env)
      cli::cli_progress_update(set = floor(999 * share), id = bar, .envir = env)
    }
  }
}
