# lavaan's model syntax. lavaan's own parser is not used, because it runs modifiers as R code,
# joins `home value` into one name, and takes `a -> b` for a constraint.

lavaan_patterns <- local({
  name <- "(?:`[^`:]++`|[\\p{L}.][\\p{L}\\p{M}\\p{N}_.]*+)"
  number <- "-?\\h*+(?:[0-9]++[.]?[0-9]*+|[.][0-9]++)(?:[eE][+-]?[0-9]++)?"
  atom <- sprintf("(?:%s|%s|\"[^\"]*+\"|'[^']*+')", number, name)
  list_of <- function(x) sprintf("[(]\\h*+%1$s(?:\\h*+,\\h*+%1$s)*+\\h*+[)]", x)
  vector <- sprintf("(?:c%s|%s)", list_of(atom), atom)
  functions <- "c|start|lower|upper|label|equal|prior|efa|rv"
  modifier <- sprintf("(?:(?:%s)?%s|%s)\\h*+[*?]\\h*+", functions, list_of(vector), atom)
  list(
    # The groups are the modifiers and the variable.
    term = sprintf("^((?:%s)*+)(%s(?:\\h*+:\\h*+%s)*+|[01])$", modifier, name, name),
    zero = "(?:^|[*])\\h*(?:c?[(])?(?:\\h*-?(?:0+[.]?0*|[.]0+)\\h*,?)++[)]?\\h*[*]",
    name = name
  )
})

read_lavaan_syntax <- function(text, call) {
  statements <- lavaan_statements(text)
  abort <- function(i, problem, hint = NULL) {
    abort_line(text, statements$line[[i]], problem, call, hint)
  }
  # Block headings, such as `group: 1`, leave all groups' paths in the graph.
  heading <- grepl("^(?i)(group|level|block|class)\\h*:\\h*[\\w.]+$", statements$text, perl = TRUE)
  pattern <- "^((?:`[^`]*+`|\"[^\"]*+\"|[^`\"])*?)(=~|<~|~[*]~|~~|~|:=|==|<|>|[|])(.*)$"
  lacking <- which(!heading & !grepl(pattern, statements$text, perl = TRUE))
  if (length(lacking)) abort(lacking[[1]], "expected an operator such as `~`")
  part <- function(i) trim_spaces(sub(pattern, paste0("\\", i), statements$text, perl = TRUE))
  sides <- list(lhs = part(1L), op = replace(part(2L), heading, ":"), rhs = part(3L))
  report <- progress_reporter("Reading the graph")
  rows <- lapply(which(!sides$op %in% c(":", lavaan_constraints)), function(i) {
    report(i / length(sides$op))
    lavaan_rows(sides$lhs[[i]], sides$op[[i]], sides$rhs[[i]], function(...) abort(i, ...), call)
  })
  gather <- function(name) unlist(lapply(rows, `[[`, name))
  check_constraints(sides, gather("modifiers"), abort)
  if (!length(gather("op"))) abort(1L, "the model has no paths")
  paths <- list2DF(lapply(rlang::set_names(c("lhs", "op", "rhs", "zero")), gather))
  zero_labels <- sides$lhs[sides$op == "==" & sides$rhs == "0"]
  labels <- gsub("[\\h*\"']", "", gather("modifiers"), perl = TRUE)
  paths$zero <- paths$zero | labels %in% zero_labels
  paths$added <- FALSE
  draft <- lavaan_draft(paths[paths$op %in% lavaan_paths, ])
  if (lacks_covariances(draft)) {
    draft$note <- "Has only the typed covariances; a fitted model has those that sem() adds too."
  }
  draft
}

# A statement goes on to the next line after, or before, an operator.
lavaan_statements <- function(text) {
  pieces <- strsplit(sub("[#!].*", "", split_lines(text)), ";", fixed = TRUE)
  line <- rep(seq_along(pieces), lengths(pieces))
  pieces <- trim_spaces(unlist(pieces))
  line <- line[nzchar(pieces)]
  pieces <- pieces[nzchar(pieces)]
  open <- grepl("[-+*/~=,(|]$", pieces)
  starts <- c(TRUE, !open)[seq_along(pieces)] & !grepl("^[-+*/~=)]", pieces)
  starts[seq_along(starts) == 1L] <- TRUE
  joined <- vapply(split(pieces, cumsum(starts)), paste, "", collapse = " ", USE.NAMES = FALSE)
  list(text = joined, line = line[starts])
}

lavaan_rows <- function(lhs, op, rhs, abort, call) {
  left <- lavaan_terms(lhs, abort)
  right <- lavaan_terms(rhs, abort)
  if (any(left$constant) || any(right$constant) && !op %in% c("~", "=~")) {
    abort("a number stands where a variable should")
  }
  check_graph_size(1L, as.double(length(left$name)) * length(right$name), call)
  lhs <- rep(left$name, each = length(right$name))
  right <- lapply(right, rep, length(left$name))
  list(
    lhs = lhs, op = rep(op, length(lhs)), rhs = ifelse(right$constant, lhs, right$name),
    zero = right$constant | right$zero, modifiers = right$modifiers
  )
}

lavaan_terms <- function(side, abort) {
  # A label or a name in backticks may hold a plus sign.
  pieces <- c(term = "(?:`[^`]*+`|\"[^\"]*+\"|[^+])*+[+]")
  terms <- utils::head(tokenize(paste0(sub("^[+]", "", side), "+"), pieces, NULL)$text, -1L)
  terms <- trim_spaces(sub("[+]$", "", terms))
  wrong <- terms[!grepl(lavaan_patterns$term, terms, perl = TRUE)]
  if (length(wrong)) {
    abort(
      if (nzchar(wrong[[1]])) sprintf("`%s` is not a term", wrong[[1]]) else "a term is missing",
      "Put a name with spaces or punctuation in backticks. A modifier is a number or a label."
    )
  }
  group <- function(i) sub(lavaan_patterns$term, paste0("\\", i), terms, perl = TRUE)
  name <- gsub("`|\\h*(:)\\h*", "\\1", group(2L), perl = TRUE)
  zero <- grepl(lavaan_patterns$zero, group(1L), perl = TRUE)
  # lavaan merges the modifiers of a repeated variable.
  list(
    name = name, constant = group(2L) %in% c("0", "1"), zero = name %in% name[zero],
    modifiers = group(1L)
  )
}

# A constraint is about labels. One about anything else, such as `a -> b`, is a mistake.
check_constraints <- function(sides, modifiers, abort) {
  names_in <- function(x) {
    pattern <- paste0("(?<![\\w.])(?![.][0-9])", lavaan_patterns$name, "(?!\\h*[(])")
    unlist(regmatches(x, gregexpr(pattern, x, perl = TRUE)))
  }
  labels <- c(names_in(as.character(modifiers)), sides$lhs[sides$op == ":="], "pi")
  at <- which(sides$op %in% lavaan_constraints)
  written <- paste0(sides$lhs, sides$op, sides$rhs)[at]
  used <- lapply(written, names_in)
  unknown <- !unlist(used) %in% labels & !grepl("^[.]p[0-9]+[.]$", unlist(used))
  wrong <- c(at[grepl("~|->", written)], rep(at, lengths(used))[unknown])
  if (length(wrong)) {
    abort(
      min(wrong), "this is neither a path nor a constraint on labelled parameters",
      "In lavaan's syntax, `a -> b` is `b ~ a`."
    )
  }
}

# Whether some pair of variables without causes has no covariance, which sem() would add.
lacks_covariances <- function(draft) {
  arrow <- draft$kind == 1L
  causes <- setdiff(draft$from[arrow], c(draft$to[arrow], match(draft$latent, draft$nodes)))
  joined <- !arrow & draft$from != draft$to & draft$from %in% causes & draft$to %in% causes
  sum(joined) < choose(length(causes), 2L)
}
