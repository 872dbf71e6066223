# Mechanism transfer on schools with factors, from ten pupils of each target school, beside lme4
# with random slopes. Scores are mean test loss over that of lme4. From the package root:
#
#   Rscript inst/bench/transfer-schools.R

library(causalaug)
source(file.path("inst", "bench", "common.R"))

maths <- merge(
  as.data.frame(package_data("MathAchieve", "nlme")),
  package_data("MathAchSchool", "nlme")[c("School", "Sector")]
)
maths$School <- as.character(maths$School)
maths$high <- maths$MathAch > 15
dutch <- as.data.frame(package_data("bdf", "nlme"))
dutch$repeated <- dutch$repeatgr != "0"
dutch$School <- as.character(dutch$schoolNR)
dutch <- dutch[c("School", "langPOST", "repeated", "IQ.verb", "ses", "sex", "Minority", "denomina")]

score_schools <- function(source, data, formula) {
  set.seed(1)
  binary <- is.logical(data[[all.vars(formula)[1]]])
  cv <- cv_transfer(data, "School", glm, formula,
    rows = 10, family = if (binary) binomial else gaussian, folds = 2, repeats = 1
  )
  losses <- colMeans(cv$losses)
  data.frame(
    source,
    outcome = all.vars(formula)[1], schools = nrow(cv$losses),
    predict = losses[["predict()"]] / losses[["random slopes"]],
    glm_on_rows = losses[["transfer"]] / losses[["random slopes"]],
    fixed_effects = losses[["fixed effects"]] / losses[["random slopes"]]
  )
}

print(write_result(name = "transfer-schools", rbind(
  score_schools("nlme::MathAchieve", maths, MathAch ~ SES + Sex + Minority + Sector),
  score_schools("nlme::MathAchieve", maths, high ~ SES + Sex + Minority + Sector),
  score_schools("nlme::bdf", dutch, langPOST ~ IQ.verb + ses + sex + Minority + denomina),
  score_schools("nlme::bdf", dutch, repeated ~ IQ.verb + ses + sex + Minority + denomina)
)))
