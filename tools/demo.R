# Installs causalaug and what it needs, then shows both methods on the shipped data.
# From the package root: Rscript tools/demo.R

source(file.path("tools", "setup.R"))
prepare_installs()
install_missing(declared_packages("Imports"))
install_checkout()

library(causalaug)
set.seed(1)

# Held-out mean squared errors, without and with augmentation.
compare <- function(learner, formula, real, rows, test) {
  fits <- list(learner(formula, real), fit_augmented(rows, learner, formula))
  truth <- test[[all.vars(formula)[[1]]]]
  vapply(fits, function(fit) mean((truth - predict(fit, test))^2), 0)
}

report <- function(label, errors) {
  cat(sprintf("  %-44s %8.4g real rows only, %8.4g augmented\n", label, errors[[1]], errors[[2]]))
}

gss_errors <- function(learner, train, rows = augment_graph(gss[train, ], gss_graph)) {
  compare(learner, occ ~ ., gss[train, ], rows, gss[-train, ])
}

cat("\n== Graph augmentation: 100 respondents of the General Social Survey ==\n\n")
rows <- augment_graph(gss[1:100, ], gss_graph)
print(summary(rows))
print(summary(fit_augmented(rows, lm, income ~ father_occ + father_educ + siblings)))

cat("Mean squared error of predicted prestige, on the other respondents:\n")
learners <- list(lm = lm)
if (requireNamespace("rpart", quietly = TRUE)) learners$rpart <- rpart::rpart
for (name in names(learners)) {
  report(paste0(name, ", these 100 rows"), gss_errors(learners[[name]], 1:100, rows))
  for (size in c(100, 30)) {
    errors <- replicate(30, gss_errors(learners[[name]], sample(nrow(gss), size)))
    report(sprintf("%s, mean of 30 random samples of %d rows", name, size), rowMeans(errors))
  }
}

cat("\n== Mechanism transfer: six years of gasoline demand, and 17 other countries ==\n\n")
panel <- gasoline[names(gasoline) != "year"]
errors <- vapply(split(seq_len(nrow(panel)), panel$country), function(target) {
  mechanism <- learn_mechanism(panel[-target, ], domain = "country")
  train <- sample(target, 6)
  rows <- augment_transfer(panel[train, ], mechanism)
  test <- panel[setdiff(target, train), ]
  compare(lm, lgaspcar ~ lincomep + lrpmg + lcarpcap, panel[train, ], rows, test)
}, numeric(2))
cat("Mean squared error on the country's other 13 years:\n")
report("lm, geometric mean over the 18 countries", exp(rowMeans(log(errors))))
