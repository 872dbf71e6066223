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
  pattern <- "^((?:`[^`]*+`|\"[^\"]*+\"|[^`\"])*?)(=~|<~|[|]~|~[*]~|~~|~|:=|==|<|>|[|])(.*)$"
  lacking <- which(!heading & !grepl(pattern, statements$text, perl = TRUE))
  if (length(lacking)) abort(lacking[[1]], "expected an operator such as `~`")
  part <- function(i) trim_spaces(sub(pattern, paste0("\\", i), statements$text, perl = TRUE))
  sides <- list(lhs = part(1L), op = replace(part(2L), heading, ":"), rhs = part(3L))
  paths <- lavaan_rows(sides, abort, call)
  constrained <- check_constraints(sides, paths$modifiers, abort)
  if (!nrow(paths)) abort(1L, "the model has no paths")
  label <- gsub("[\\h*\"']", "", paths$modifiers, perl = TRUE)
  paths$zero <- paths$zero | label %in% sides$lhs[sides$op == "==" & sides$rhs == "0"]
  paths$added <- FALSE
  draft <- lavaan_draft(paths)
  if (lacks_covariances(draft)) {
    draft$note <- c(
      draft$note, "Has only the typed covariances; a fitted model has those that sem() adds too."
    )
  }
  check_labels(draft, paths, constrained, abort)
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

# A row for each pair of a term on the left and one on the right, with the statement it is `at`.
lavaan_rows <- function(sides, abort, call) {
  at <- which(!sides$op %in% c(":", lavaan_constraints))
  left <- lavaan_terms(sides$lhs[at], at, abort)
  right <- lavaan_terms(sides$rhs[at], at, abort)
  has_intercept <- sides$op[right$at] %in% c("~", "=~", "|~")
  numbers <- c(left$at[left$constant], right$at[right$constant & !has_intercept])
  if (length(numbers)) abort(min(numbers), "a number stands where a variable should")
  partners <- tabulate(right$at, length(sides$op))[left$at]
  check_graph_size(1L, sum(as.double(partners)), call)
  lhs <- rep(left$name, partners)
  right <- lapply(right, `[`, sequence(partners, match(left$at, right$at)))
  list2DF(list(
    lhs = lhs, op = sides$op[right$at], rhs = ifelse(right$constant, lhs, right$name),
    zero = right$constant | right$zero, modifiers = right$modifiers, at = right$at
  ))
}

# The terms of one side of all the statements `at`, in their order.
lavaan_terms <- function(sides, at, abort) {
  # A label or a name in backticks may hold a plus sign.
  pieces <- c(skip = "\\n", term = "(?:`[^`\\n]*+`|\"[^\"\\n]*+\"|[^+\\n])*+[+]")
  tokens <- tokenize(paste(sprintf("%s+", sub("^[+]", "", sides)), collapse = "\n"), pieces, NULL)
  at <- at[utils::head(tokens$line, -1L)]
  terms <- trim_spaces(sub("[+]$", "", utils::head(tokens$text, -1L), perl = TRUE))
  wrong <- match(FALSE, grepl(lavaan_patterns$term, terms, perl = TRUE))
  if (!is.na(wrong)) {
    term <- terms[[wrong]]
    abort(
      at[[wrong]], if (nzchar(term)) sprintf("`%s` is not a term", term) else "a term is missing",
      "Put a name with spaces or punctuation in backticks. A modifier is a number or a label."
    )
  }
  group <- function(i) sub(lavaan_patterns$term, paste0("\\", i), terms, perl = TRUE)
  modifiers <- group(1L)
  written <- group(2L)
  name <- gsub("`|\\h*(:)\\h*", "\\1", written, perl = TRUE)
  # lavaan merges the modifiers of a variable that a statement repeats.
  key <- as.double(at) * length(name) + match(name, name)
  zero <- key %in% key[grepl(lavaan_patterns$zero, modifiers, perl = TRUE)]
  constant <- written %in% c("0", "1")
  list(name = name, constant = constant, zero = zero, modifiers = modifiers, at = at)
}

# To lavaan `x*z` is the path from z, labelled x. Whoever means R's interaction would lose x, so a
# label must be of use as one: in a constraint, or shared by two paths.
check_labels <- function(draft, paths, constrained, abort) {
  pattern <- sprintf("^(%s)\\h*[*]\\h*$", lavaan_patterns$name)
  labelled <- which(grepl(pattern, paths$modifiers, perl = TRUE))
  label <- gsub("`", "", sub(pattern, "\\1", paths$modifiers[labelled], perl = TRUE), fixed = TRUE)
  free <- !label %in% c(constrained, "NA")
  clash <- match(TRUE, free & label %in% draft$nodes)
  if (!is.na(clash)) {
    path <- paths[labelled[[clash]], ]
    abort(
      path$at, sprintf("`%s` is a variable, but before `*` lavaan reads a label", label[[clash]]),
      sprintf("Write `%s + %s` if both are causes, or rename the label.", label[[clash]], path$rhs)
    )
  }
  idle <- label[free & !label %in% label[duplicated(label)]]
  announce(draft, if (length(idle)) {
    sprintf("As in lavaan, a name before `*` is a label and no node: %s.", format_some(idle))
  })
}

# A constraint is about labels. One about anything else, such as `a -> b`, is a mistake.
# Returns the labels that they use.
check_constraints <- function(sides, modifiers, abort) {
  names_in <- function(x) {
    pattern <- paste0("(?<![\\w.])(?![.][0-9])", lavaan_patterns$name, "(?!\\h*[(])")
    regmatches(x, gregexpr(pattern, x, perl = TRUE))
  }
  labels <- c(unlist(names_in(unique(modifiers))), sides$lhs[sides$op == ":="], "pi")
  at <- which(sides$op %in% lavaan_constraints)
  written <- paste0(sides$lhs, sides$op, sides$rhs)[at]
  used <- names_in(written)
  unknown <- !unlist(used) %in% labels & !grepl("^[.]p[0-9]+[.]$", unlist(used))
  wrong <- c(at[grepl("~|->", written)], rep(at, lengths(used))[unknown])
  if (length(wrong)) {
    abort(
      min(wrong), "this is neither a path nor a constraint on labelled parameters",
      "In lavaan's syntax, `a -> b` is `b ~ a`."
    )
  }
  unlist(used)
}

# Whether some pair of variables without causes has no covariance, which sem() would add.
lacks_covariances <- function(draft) {
  arrow <- draft$kind == 1L
  causes <- setdiff(draft$from[arrow], c(draft$to[arrow], match(draft$latent, draft$nodes)))
  joined <- !arrow & draft$from != draft$to & draft$from %in% causes & draft$to %in% causes
  sum(joined) < choose(length(causes), 2L)
}
