# Rewrites the files that follow from the sources: src/Makevars, src/routines.h, src/init.c,
# R/core.R, NAMESPACE and man/. Run it from the package root: Rscript tools/generate.R
#
# A function `SEXP call_name(SEXP ...)` in src/r_*.c becomes `.Call(C_name, ...)` in R.

notice <- "Written by tools/generate.R; do not edit."

write_if_changed <- function(lines, path) {
  if (!file.exists(path) || !identical(readLines(path), lines)) writeLines(lines, path)
}

format_c <- function(lines) {
  system2("clang-format", "--assume-filename=src/x.c", input = lines, stdout = TRUE)
}

sorted_files <- function(pattern) {
  sort(list.files("src", pattern, recursive = TRUE), method = "radix")
}

find_routines <- function() {
  lines <- unlist(lapply(file.path("src", sorted_files("^r_.*[.]c$")), readLines))
  text <- paste(lines, collapse = "\n")
  heads <- regmatches(text, gregexpr("\nSEXP call_\\w+\\([^)]*\\)", text))[[1]]
  heads <- gsub("\\s+", " ", trimws(heads))
  data.frame(
    head = heads,
    name = sub("^SEXP call_(\\w+).*", "\\1", heads),
    arity = lengths(gregexpr("SEXP", heads)) - 1L
  )
}

write_registration <- function(routines) {
  write_if_changed(format_c(c(
    sprintf("/* %s */", notice), "#ifndef CA_ROUTINES_H", "#define CA_ROUTINES_H", "",
    '#include "r_support.h"', "", sprintf("%s;", routines$head), "", "#endif"
  )), "src/routines.h")
  write_if_changed(format_c(c(
    sprintf("/* %s */", notice), '#include "routines.h"', "",
    "#include <R_ext/Rdynload.h>", "#include <R_ext/Visibility.h>", "",
    "/* The cast through void (*)(void) is the one that compilers accept without a warning. */",
    "#define ROUTINE(name, arity) {#name, (DL_FUNC)(void (*)(void))call_##name, arity}", "",
    "static const R_CallMethodDef routines[] = {",
    sprintf("ROUTINE(%s, %d),", routines$name, routines$arity), "{NULL, NULL, 0},", "};", "",
    "attribute_visible void R_init_causalaug(DllInfo *dll);", "",
    "void R_init_causalaug(DllInfo *dll) {",
    "R_registerRoutines(dll, NULL, routines, NULL, NULL);",
    "R_useDynamicSymbols(dll, FALSE);", "R_forceSymbols(dll, TRUE);", "r_note_process();", "}"
  )), "src/init.c")
}

# The project headers that a file under src/ includes, directly or not.
included_headers <- function(file, seen = character()) {
  lines <- grep('^#\\s*include "', readLines(file.path("src", file)), value = TRUE)
  headers <- file.path(dirname(file), sub('.*"(.*)".*', "\\1", lines))
  headers <- gsub("^[.]/|\\w+/[.][.]/", "", headers)
  for (header in headers) {
    if (!header %in% seen) seen <- included_headers(header, c(seen, header))
  }
  seen
}

write_makevars <- function() {
  sources <- sorted_files("[.]c$")
  objects <- sub("c$", "o", sources)
  headers <- vapply(sources, function(file) paste(included_headers(file), collapse = " "), "")
  write_if_changed(c(
    paste("#", notice),
    "PKG_CFLAGS = $(SHLIB_OPENMP_CFLAGS) $(C_VISIBILITY)",
    "PKG_LIBS = $(SHLIB_OPENMP_CFLAGS) $(LAPACK_LIBS) $(BLAS_LIBS) $(FLIBS)", "",
    "OBJECTS = \\", paste0("  ", objects, c(rep(" \\", length(objects) - 1L), "")), "",
    "# Debugging symbols are four fifths of the library. They are kept, but compressed.",
    "all: $(SHLIB)",
    '\t-test "`uname`" != Linux || objcopy --compress-debug-sections $(SHLIB)', "",
    paste0(objects, ": ", sources, " ", headers)
  ), "src/Makevars")
}

# R reads `#define CA_MAX_LEVELS` as `core$max_levels`, and the enum `ca_form` as `core$form`, a
# vector named by its values. Only those that R/ mentions are written.
write_constants <- function() {
  headers <- unlist(lapply(file.path("src", sorted_files("[.]h$")), readLines))
  text <- gsub("(?s)/[*].*?[*]/", "", paste(headers, collapse = "\n"), perl = TRUE)
  find <- function(pattern) regmatches(text, gregexec(pattern, text))[[1L]]
  numbers <- find("#define CA_(\\w+) ([0-9.e-]+)\n")
  enums <- find("typedef enum [{]([^}]*)[}] ca_(\\w+);")
  values <- c(numbers[3L, ], mapply(enum_as_r, enums[2L, ], enums[3L, ]))
  names(values) <- c(tolower(numbers[2L, ]), enums[3L, ])
  code <- unlist(lapply(setdiff(list.files("R", full.names = TRUE), "R/core.R"), readLines))
  used <- unlist(regmatches(code, gregexpr("(?<=\\bcore[$])\\w+", code, perl = TRUE)))
  used <- sort(unique(used), method = "radix")
  stopifnot(used %in% names(values))
  entries <- paste0("  ", used, " = ", values[used], collapse = ",\n")
  lines <- c(paste("#", notice), "", "core <- list(", strsplit(entries, "\n")[[1L]], ")")
  write_if_changed(lines, "R/core.R")
}

enum_as_r <- function(body, type) {
  members <- trimws(strsplit(body, ",")[[1L]])
  first <- if (grepl("=", members[[1L]])) as.integer(sub(".*=", "", members[[1L]])) else 0L
  names <- sub(paste0("^ca_(", sub("_.*", "", type), "_)?"), "", tolower(sub(" *=.*", "", members)))
  entries <- sprintf("%s = %dL", names, seq_along(names) - 1L + first)[!endsWith(names, "count")]
  paste0("c(\n", paste0("    ", entries, collapse = ",\n"), "\n  )")
}

write_constants()
write_registration(find_routines())
write_makevars()
if (!"--c-only" %in% commandArgs(TRUE)) roxygen2::roxygenise(load_code = "source")
