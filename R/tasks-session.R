# What a worker needs of this R session to compute as it would.

# A function travels with its own environments, but not with the workspace or attached packages.
# Methods are found by class, so no search of the code could name them.
worker_needs <- function(code) {
  methods <- user_methods()
  # A package's function needs nothing from here, and searching it would search the whole package.
  searched <- function(x) is.language(x) || rlang::is_closure(x) && !isNamespace(environment(x))
  code <- Filter(searched, c(code, methods))
  found <- lapply(code, function(x) {
    env <- rlang::env(environment(x) %||% globalenv(), .code = x)
    future::getGlobalsAndPackages(if (is.function(x)) quote(.code) else x, envir = env)
  })
  workspace <- ls(globalenv(), all.names = TRUE)
  # S4 keeps a workspace's classes and methods in hidden objects, beside their generics.
  formal <- grep("^[.]__[CT]__", workspace, value = TRUE)
  generics <- sub("^[.]__T__(.*):.*", "\\1", formal)
  names <- c(unlist(lapply(found, function(x) names(x$globals))), formal, generics)
  globals <- mget(intersect(workspace, names), globalenv())
  list(
    globals = c(globals, methods[!names(methods) %in% names(globals)]),
    packages = unique(c("causalaug", unlist(lapply(found, `[[`, "packages")))),
    session = list(
      options = session_options(), collation = Sys.getlocale("LC_COLLATE"),
      namespaces = Filter(has_methods, loadedNamespaces()), attached = rev(.packages()),
      has_formal = length(formal) > 0L
    )
  )
}

has_methods <- function(namespace) {
  namespace != "base" && length(getNamespaceInfo(namespace, "S3methods")) > 0L
}

# The S3 methods in the workspace, and those that were registered from it.
user_methods <- function() {
  in_workspace <- Filter(function(name) {
    is.function(globalenv()[[name]]) &&
      isTRUE(tryCatch(utils::isS3method(name, envir = globalenv()), error = function(error) FALSE))
  }, ls(globalenv(), pattern = "[.]"))
  registered <- lapply(loadedNamespaces(), function(namespace) {
    table <- asNamespace(namespace)[[".__S3MethodsTable__."]] %||% emptyenv()
    # A package's own methods are promises until they are used.
    names <- ls(table)[!rlang::env_binding_are_lazy(table, ls(table))]
    Filter(is_users_function, mget(names, table))
  })
  methods <- c(mget(in_workspace, globalenv()), unlist(registered, recursive = FALSE))
  methods[!duplicated(names(methods))]
}

is_users_function <- function(x) {
  rlang::is_closure(x) && identical(topenv(environment(x)), globalenv())
}

# Options that hold values. The rest belong to this process, or steer the workers themselves.
session_options <- function() {
  is_value <- function(x) is.atomic(x) || rlang::is_bare_list(x) && all(vapply(x, is_value, NA))
  all <- options()
  own <- grepl("^(future[.]|parallelly[.]|mc[.]cores$|echo$|device$)", names(all))
  all[!own & (vapply(all, is_value, NA) | names(all) == "na.action")]
}

# A package that a worker lacks is skipped: it matters only if the task fails without it.
load_packages <- function(session) {
  load <- function(name) requireNamespace(name, quietly = TRUE)
  for (name in setdiff(session$namespaces, loadedNamespaces())) load(name)
  for (name in Filter(load, setdiff(session$attached, .packages()))) attachNamespace(name)
}

# A worker outlives the task, so its options are put back.
run_in_session <- function(index, session, work, ...) {
  suppressWarnings(suppressMessages(load_packages(session)))
  if (session$has_formal) methods::cacheMetaData(globalenv())
  before <- options(session$options)
  on.exit(options(before))
  collation <- Sys.getlocale("LC_COLLATE")
  if (collation != session$collation) {
    on.exit(Sys.setlocale("LC_COLLATE", collation), add = TRUE)
    Sys.setlocale("LC_COLLATE", session$collation)
  }
  work(index, ...)
}
