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

# STAR and api prompted the draws' skewed errors, so they are tuning tables too.
star <- with(package_data("STAR", "AER"), stats::na.omit(data.frame(
  School = as.character(schoolidk), math = mathk, read = readk, gender, lunch = lunchk
)))
# The "schools" of these are districts or counties, with rows enough for random slopes.
by_area <- function(data, area) {
  data$School <- as.character(data[[area]])
  data[stats::ave(seq_len(nrow(data)), data$School, FUN = length) >= 12, ]
}
api <- by_area(package_data("apipop", "survey", "api"), "dnum")
counties <- by_area(package_data("CASchools", "AER"), "county")
michigan <- by_area(package_data("meap01", "wooldridge"), "dcode")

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
  score_schools("nlme::bdf", dutch, repeated ~ IQ.verb + ses + sex + Minority + denomina),
  score_schools("AER::STAR", star, math ~ read + gender + lunch),
  score_schools("survey::apipop", api, api00 ~ meals + ell + stype + avg.ed),
  score_schools("AER::CASchools", counties, read ~ lunch + english + income),
  score_schools("wooldridge::meap01", michigan, math4 ~ lunch + lenroll + lexppp)
)))
