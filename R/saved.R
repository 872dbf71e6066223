# Opening what users saved, perhaps with another release.

# `open(fields)` returns the bare list in today's format, or fails or returns NULL if its parts do
# not fit together. `maker` names the function that makes such an object.
open_saved <- function(x, arg, format, maker, call, open) {
  fields <- unclass(x)
  saved <- fields[["format"]]
  if (rlang::is_scalar_integerish(saved) && isTRUE(saved > format)) {
    cli::cli_abort(
      "{.arg {arg}} has format {saved}: it was edited, or needs a newer causalaug.",
      call = call
    )
  }
  tryCatch(open(fields), error = function(error) NULL) %||% cli::cli_abort(c(
    "{.arg {arg}} was edited or is corrupt.",
    i = "Read it again from its file, or make it again with {.fn {maker}}."
  ), call = call)
}
