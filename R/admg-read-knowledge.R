# Tetrad's knowledge files: tiers, and arrows that are forbidden or required. All else is unknown.

knowledge_headings <- c(
  "addtemporal", "forbiddirect", "requiredirect", "forbiddengroup", "requiredgroup"
)
knowledge_opening <- sprintf(
  "(?i)\\A\\s*+(/knowledge(\\h+comma)?|%s)\\h*+(\\n|\\z)", paste(knowledge_headings, collapse = "|")
)

read_knowledge <- function(text, call) {
  abort <- function(line, problem, hint = NULL) abort_line(text, line, problem, call, hint)
  lines <- knowledge_lines(text, abort)
  of <- function(...) lines[lines$section %in% c(...), ]
  tiers <- knowledge_tiers(of("addtemporal"), abort)
  nodes <- unique(c(unlist(tiers$members), unlist(of(knowledge_headings[-1L])$names)))
  check_unknown_size(length(nodes), call)
  required <- knowledge_arrows(of("requiredirect"), of("requiredgroup"), nodes, abort)
  forbidden <- knowledge_arrows(of("forbiddirect"), of("forbiddengroup"), nodes, abort)
  for (k in seq_along(tiers$members)) {
    barred <- tiers$apart[[k]] & tiers$number == tiers$number[[k]] |
      tiers$next_only[[k]] & tiers$number > tiers$number[[k]] + 1
    forbidden[nodes %in% tiers$members[[k]], nodes %in% unlist(tiers$members[barred])] <- TRUE
  }
  as_draft <- function(arrows) {
    ends <- which(arrows & !diag(length(nodes)), arr.ind = TRUE)
    new_draft(nodes, ends[, 1L], ends[, 2L], 1L)
  }
  members <- unname(lapply(split(tiers$members, tiers$number), function(x) unique(unlist(x))))
  members <- if (length(members)) check_tiers(members, call) else list()
  # In Tetrad, to require an arrow lifts a ban on it.
  read_admg(build_admg(as_draft(required), call, members, as_draft(forbidden & !required)), call)
}

# The lines under the headings: each one's number, `section`, tier `mark` and list of `names`.
knowledge_lines <- function(text, abort) {
  lines <- trim_spaces(sub("^\\h*//.*", "", split_lines(text), perl = TRUE))
  opening <- grepl("^/knowledge", lines, ignore.case = TRUE)
  has_commas <- any(grepl("comma", lines[opening], ignore.case = TRUE))
  heading <- tolower(lines) %in% knowledge_headings
  section <- c("", tolower(lines[heading]))[cumsum(heading) + 1L]
  at <- which(nzchar(lines) & !heading & !opening)
  astray <- at[section[at] == "" | grepl("^tierstructure", lines[at], ignore.case = TRUE)]
  if (length(astray)) abort(astray[[1L]], paste("expected one of", toString(knowledge_headings)))
  is_tier <- section[at] == "addtemporal"
  mark <- ifelse(is_tier, sub("\\h.*", "", lines[at], perl = TRUE), "")
  rest <- substring(lines[at], nchar(mark) + 1L)
  pattern <- if (has_commas) '"[^"]*+"|[^,"\\h][^,]*+' else '"[^"]*+"|\\H++'
  names <- lapply(regmatches(rest, gregexpr(pattern, rest, perl = TRUE)), function(names) {
    names <- gsub('^"|"$|\\h+$', "", names, perl = TRUE)
    if (has_commas) names else chartr(" ", ".", names)
  })
  wild <- grep("*", rest, fixed = TRUE)
  if (length(wild)) abort(at[[wild[[1L]]]], "a name has a wildcard", "List the names in full.")
  list2DF(list(line = at, section = section[at], mark = mark, names = names))
}

# After a tier's number, `*` keeps its members `apart`, and `-` lets them cause the `next_only`.
knowledge_tiers <- function(lines, abort) {
  wrong <- match(FALSE, grepl("^[0-9]+[*-]*$", lines$mark))
  if (!is.na(wrong)) abort(lines$line[[wrong]], "expected a tier's number, as in `1 age sex`")
  list(
    members = lines$names, number = as.numeric(sub("[*-]+", "", lines$mark)),
    apart = grepl("*", lines$mark, fixed = TRUE), next_only = grepl("-", lines$mark, fixed = TRUE)
  )
}

# A logical matrix of causes by effects. A group is a line of causes and then a line of effects.
knowledge_arrows <- function(pairs, groups, nodes, abort) {
  wrong <- match(TRUE, lengths(pairs$names) != 2L)
  if (!is.na(wrong)) abort(pairs$line[[wrong]], "expected two names, a cause and its effect")
  if (nrow(groups) %% 2L) abort(max(groups$line), "this group has no line of effects")
  arrows <- matrix(FALSE, length(nodes), length(nodes))
  arrows[matrix(match(unlist(pairs$names), nodes), ncol = 2L, byrow = TRUE)] <- TRUE
  for (k in 2L * seq_len(nrow(groups) / 2L)) {
    arrows[nodes %in% groups$names[[k - 1L]], nodes %in% groups$names[[k]]] <- TRUE
  }
  arrows
}
