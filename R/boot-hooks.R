# Two packages cannot be told of a class through NAMESPACE.

.onLoad <- function(libname, pkgname) {
  classes <- getOption("marginaleffects_model_classes")
  options(marginaleffects_model_classes = union(classes, "boot_augmented"))
  setHook(packageEvent("texreg", "onLoad"), teach_texreg)
  if (isNamespaceLoaded("texreg")) teach_texreg()
}

teach_texreg <- function(...) {
  extractors <- list(
    augmented_lm = extract_linear, augmented_glm = extract_linear, boot_augmented = extract_boot
  )
  # Both namespaces are locked by now.
  where <- new.env(parent = asNamespace("texreg"))
  for (class in names(extractors)) {
    suppressMessages(methods::setMethod("extract", class, extractors[[class]], where = where))
  }
}
