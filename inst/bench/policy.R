# Placebo tests of a policy's effect, beside synthetic difference-in-differences. From the package
# root:
#
#   Rscript inst/bench/policy.R --data=folder [--role=reported|tuning]
#
# Each domain in turn gets a policy that does nothing, so its estimated effect is its error. Then a
# third of the domains get one at random, at two dates.

library(causalaug)
source(file.path("inst", "bench", "common.R"))
source(bench_file("policy-data.R"))
source(bench_file("policy-rivals.R"))

# `starts` has each domain's first treated period.
placebo_effect <- function(paths, starts) {
  data <- data.frame(domain = c(row(paths)), time = c(col(paths)), y = c(paths))
  data$law <- data$time >= starts[data$domain]
  mechanism <- learn_mechanism(data, "domain", time = "time", types = c(y = "numeric"))
  unlist(estimate_effect(mechanism, "law", "y", level = 0.9)[1, 3:7])
}

score_placebos <- function(paths, known) {
  design <- placebo_design(paths, known)
  domains <- seq_len(nrow(paths))
  effects <- function(treated, starts) {
    placebo_effect(design$paths, replace(rep(Inf, nrow(paths)), treated, design$known + starts))
  }
  ours <- sapply(domains, effects, 1)
  many <- replicate(10, effects(sample(domains, 2 * (nrow(paths) %/% 6)), 1:2))
  rival <- sapply(domains, synthetic_did, paths = design$paths, known = design$known)
  covers <- function(x) mean(x["conf.low", ] < 0 & x["conf.high", ] > 0)
  data.frame(
    known = if (is.finite(known)) "six" else "all", domains = nrow(paths),
    periods = ncol(design$paths), sdid = sqrt(mean(rival^2)),
    ratio = sqrt(mean(ours["estimate", ]^2) / mean(rival^2)), covers = covers(ours),
    rejects = mean(ours["p.value", ] <= 0.1), many_cover = covers(many)
  )
}

score_proposition <- function(smoking) {
  paths <- as_paths(smoking, "state", "year", packs) # nolint: object_usage_linter.
  treated <- match("California", rownames(paths))
  seconds <- cpu_seconds(for (k in 1:10) {
    effect <- estimate_effect(learn_mechanism(smoking, "state", time = "year"), "law", "packs")
  }) / 10
  rival_seconds <- cpu_seconds({
    rival <- synthetic_did(paths, treated, 19)
    placebos <- replicate(200, synthetic_did(paths[-treated, ], sample(38, 1), 19))
  })
  data.frame(
    effect[1, 3:7],
    check = effect$estimate[effect$effect == "check"],
    check_p = effect$p.value[effect$effect == "check"], seconds,
    sdid = rival, sdid_error = stats::sd(placebos), sdid_seconds = rival_seconds
  )
}

set.seed(1)
role <- bench_option("role", "reported")
folder <- bench_option("data")
panels <- if (role == "tuning") tuning_paths() else reported_paths(folder)
results <- do.call(rbind, lapply(c(Inf, 6), function(known) {
  cbind(panel = names(panels), do.call(rbind, lapply(panels, score_placebos, known)))
}))
print(write_result(results, paste0("policy-", role)), row.names = FALSE)
print(aggregate(ratio ~ known, results, geometric_mean))
print(colMeans(results[c("covers", "rejects", "many_cover")]))
if (role == "reported") {
  smoking <- utils::read.csv(file.path(folder, "panel_smoking.csv"))
  print(write_result(score_proposition(smoking), "policy-proposition-99"))
}
