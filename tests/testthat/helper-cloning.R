# The cloning test's tables. Copies add no information, so on them every statistic of every learner
# must equal what the real rows give, or be refused.

cloning_rows <- function(n = 90, seed = 1) {
  rows <- learner_rows(n, seed)
  withr::with_seed(seed + 100, {
    rows$unit <- factor(sample(10, n, replace = TRUE))
    rows$period <- stats::ave(seq_len(n), rows$unit, FUN = seq_along)
    shift <- stats::rnorm(10)[rows$unit]
    rows$v <- stats::rnorm(n)
    rows$w <- rows$v + rows$z + stats::rnorm(n)
    rows$y <- rows$y + shift + rows$w / 2
    rows$hit <- stats::rbinom(n, 1, stats::plogis(rows$x + 1.5 * shift))
    rows$many <- stats::rnbinom(n, mu = exp(1 + rows$x / 2 + shift / 2), size = 2)
    rows$time <- stats::rexp(n, exp(rows$x / 2))
    rows$share <- stats::plogis(rows$y / 3)
  })
  rows
}

# mgcv centres a smooth on the rows, which moves the intercept and nothing that is predicted. So its
# variances are compared through predictions, and its tables without the intercept.
cloning_statistics <- list(
  vcov = function(m) {
    if (!inherits(m, "gam")) {
      return(as.matrix(vcov(m)))
    }
    x <- predict(m, cloning_rows()[1:6, ], type = "lpmatrix")
    diag(x %*% vcov(m) %*% t(x))
  },
  confint = function(m) as.matrix(confint(m)),
  summary = function(m) {
    result <- summary(m)
    if (inherits(m, "gam")) {
      return(c(result$p.table[-1, ], result[c("s.table", "r.sq", "n", "scale")]))
    }
    table <- if (inherits(m, "fixest")) result$coeftable else result$coefficients
    if (is.matrix(table)) table[, 1:2] else table
  },
  logLik = function(m) as.double(logLik(m)), AIC = function(m) AIC(m), BIC = function(m) BIC(m),
  nobs = function(m) nobs(m), df.residual = function(m) df.residual(m),
  sigma = function(m) sigma(m),
  anova = function(m) if (inherits(m, "gam")) anova(m)$s.table else as.matrix(anova(m)),
  se.fit = function(m) predict(m, cloning_rows()[1:6, ], se.fit = TRUE)[["se.fit"]],
  drop1 = function(m) as.matrix(drop1(m)), extractAIC = function(m) extractAIC(m),
  hatvalues = function(m) hatvalues(m)[1:5], rstandard = function(m) rstandard(m)[1:5],
  rstudent = function(m) rstudent(m)[1:5], cooks = function(m) cooks.distance(m)[1:5],
  sandwich = function(m) sandwich::sandwich(m), vcovHC = function(m) sandwich::vcovHC(m),
  vcovCL = function(m) sandwich::vcovCL(m),
  coeftest = function(m) lmtest::coeftest(m)["x", 1:2],
  bptest = function(m) lmtest::bptest(m)$statistic, ncvTest = function(m) car::ncvTest(m)$p,
  Anova = function(m) as.matrix(car::Anova(m, test.statistic = if (is_ols(m)) "F" else "Wald"))
)

is_ols <- function(model) inherits(model, "lm") && !inherits(model, "glm")

# `works` names the statistics that may not be refused, `own` adds more of those, and `also` adds
# statistics that may. `plain` holds the arguments that only the unaugmented fit needs, or is NULL
# for a learner that takes no formula and data of its own.
cloning_case <- function(learner, formula, ..., works = character(), own = list(), also = list(),
                         plain = list(), fit = stats::coef, tolerance = 1e-4) {
  list(
    learner = strsplit(learner, "::")[[1L]], formula = formula, args = rlang::exprs(...),
    own = c(fit = fit, own), works = c(works, "fit", names(own)), also = also, plain = plain,
    tolerance = tolerance
  )
}

cloning_cases <- function() {
  case <- cloning_case
  wald <- c("vcov", "summary", "nobs")
  likelihood <- c(wald, "logLik", "AIC", "BIC")
  linear <- c(likelihood, "confint", "df.residual", "anova", "se.fit", "coeftest")
  predicts <- function(...) function(m) predict(m, cloning_rows(40, seed = 2), ...)
  smooth <- function(learner, formula, ..., works = c(likelihood, "se.fit", "anova")) {
    case(learner, formula, ...,
      works = works, fit = predicts(), own = list(edf = function(m) sum(m$edf)), tolerance = 2e-3
    )
  }
  mixed <- function(learner, formula, ..., works = wald) {
    case(learner, formula, ...,
      works = works, fit = lme4_estimates, tolerance = 2e-3,
      own = list(predict = function(m) predict(m, cloning_rows()))
    )
  }
  panel <- function(formula, ...) {
    case("plm::plm", formula, index = c("unit", "period"), ..., works = c(wald[1:2], "confint"))
  }
  fixed <- function(learner, formula, ..., own = list()) {
    case(learner, formula, ...,
      works = c(wald, "confint"), plain = list(vcov = "iid"), also = fixest_statistics(), own = own
    )
  }
  instruments <- list(
    first_f = function(m) fixest::fitstat(m, "ivf")[[1L]][c("stat", "p")],
    first_se = function(m) fixest::se(summary(m, stage = 1)),
    hausman = function(m) fixest::fitstat(m, "wh")[[1L]][c("stat", "p")]
  )
  event <- survival::Surv(time, two == "yes") ~ x + g
  list(
    case("stats::lm", y ~ x + g, works = c(linear, "sigma", "Anova")),
    case("stats::lm", cbind(y, w) ~ x), case("stats::aov", y ~ x + g),
    case("stats::glm", y ~ x + g, works = linear),
    case("stats::glm", two ~ x + g, family = binomial, works = linear, tolerance = 1e-3),
    case("stats::glm", cbind(count, 3) ~ x, family = binomial("probit"), works = linear),
    case("stats::glm", count ~ x + g, family = "poisson", works = linear),
    case("stats::glm", many ~ x, family = quasipoisson, works = wald),
    case("stats::glm", time ~ x, family = Gamma("log"), works = linear),
    case("stats::glm", share ~ x, family = inverse.gaussian, works = likelihood),
    case("stats::glm", share ~ x, family = binomial, works = wald),
    case("MASS::glm.nb", many ~ x + g, works = c(likelihood, "confint", "se.fit")),
    case("MASS::polr", three ~ x + g,
      Hess = TRUE, works = c(likelihood, "confint"), tolerance = 1e-3
    ),
    case("nnet::multinom", three ~ x, trace = FALSE, Hess = TRUE, works = c("vcov", "AIC")),
    case("MASS::rlm", y ~ x, tolerance = 0.01), case("quantreg::rq", y ~ x + z, tau = 0.31),
    smooth("mgcv::gam", y ~ x + s(z)), smooth("mgcv::gam", y ~ x + s(z), method = "REML"),
    smooth("mgcv::gam", y ~ s(z) + s(unit, bs = "re"), method = "ML", works = "AIC"),
    smooth("mgcv::gam", count ~ x + s(z), family = poisson),
    smooth("mgcv::gam", two ~ x + s(z), family = "binomial", method = "REML"),
    smooth("mgcv::gam", time ~ s(x), family = Gamma("log")),
    smooth("mgcv::gam", time ~ s(x), family = Gamma("log"), method = "REML"),
    smooth("mgcv::gam", count ~ x + s(z), family = quasipoisson, works = c(wald, "se.fit")),
    smooth("mgcv::gam", count ~ x + s(z), family = mgcv::nb()),
    smooth("mgcv::gam", many ~ s(x), family = mgcv::tw()),
    smooth("mgcv::gam", many ~ s(x), family = mgcv::Tweedie(1.3, "log"), method = "REML"),
    smooth("mgcv::gam", y ~ x + s(z), family = mgcv::scat()),
    smooth("mgcv::gam", share ~ x + s(z), family = mgcv::betar()),
    smooth("mgcv::gam", as.integer(three) ~ x + s(z), family = mgcv::ocat(R = 3)),
    smooth("mgcv::bam", y ~ x + s(z), works = c(wald, "se.fit")),
    smooth("mgcv::bam", y ~ x + s(z), discrete = TRUE, works = c(wald, "se.fit")),
    smooth("mgcv::bam", count ~ x + s(z), family = poisson),
    case("survival::coxph", event,
      model = TRUE, works = c(likelihood, "confint", "se.fit"), own = list(
        curve = function(m) summary(survival::survfit(m), times = 1)[c("surv", "std.err")],
        tests = function(m) summary(m)[c("n", "nevent", "logtest", "waldtest", "sctest", "rsq")]
      ),
      also = list(
        # Its default scale of time comes from the rows, and would pose a slightly different test.
        zph = function(m) survival::cox.zph(m, "log")$table,
        concordance = function(m) survival::concordance(m)$var
      )
    ),
    case("survival::survreg", event, works = c("vcov", "confint", "AIC", "nobs", "se.fit")),
    mixed("lme4::lmer", y ~ x + (1 | unit)), mixed("lme4::lmer", y ~ x + (x | unit), REML = FALSE),
    mixed("lme4::glmer", hit ~ x + (1 | unit), family = binomial),
    mixed("lme4::glmer", two ~ x + (1 | unit), family = "binomial", nAGQ = 5),
    mixed("lme4::glmer", cbind(many, 3) ~ x + (1 | unit), family = binomial),
    mixed("lme4::glmer", many ~ x + (1 | unit), family = poisson),
    fixed("fixest::feols", y ~ x + z | g, own = list(AIC = stats::AIC)),
    fixed("fixest::feols", y ~ x | w ~ v + z, own = instruments),
    fixed("fixest::feols", y ~ x | g | w ~ v, own = instruments),
    fixed("fixest::feglm", y ~ x), fixed("fixest::feglm", hit ~ x | g, family = "binomial"),
    fixed("fixest::fepois", count ~ x | g),
    case("AER::ivreg", y ~ x + w | x + v, works = c(wald, "confint", "coeftest")),
    case("ivreg::ivreg", y ~ x + w | x + v, works = c(wald, "confint", "coeftest")),
    case("estimatr::lm_robust", y ~ x, also = list(se = function(m) m$std.error)),
    case("estimatr::iv_robust", y ~ w | v, also = list(p = function(m) m[["p.value"]])),
    panel(y ~ x + g), panel(y ~ x + z, effect = "twoways"), panel(y ~ x, effect = "time"),
    panel(y ~ x + g, model = "random"), panel(y ~ x, model = "pooling"),
    panel(y ~ x, model = "between"),
    case("rpart::rpart", y ~ x + z + g, fit = predicts(), own = list(n = function(m) m$frame$n)),
    case("rpart::rpart", three ~ x + z, fit = predicts()),
    case("rpart::rpart", y ~ x + z, minsplit = 10, cp = 0.001, fit = predicts()),
    case("rpart::rpart", y ~ x + z, control = list(minsplit = 6), fit = predicts()),
    case("rpart::rpart", y ~ x, control = rpart::rpart.control(minbucket = 12), fit = predicts()),
    case("gbm::gbm", y ~ x + z,
      distribution = "gaussian", bag.fraction = 1, n.trees = 30, fit = predicts(n.trees = 30),
      also = list(oob = function(m) gbm::gbm.perf(m, plot.it = FALSE, method = "OOB"))
    ),
    case("earth::earth", y ~ x + z + w,
      degree = 2, fit = predicts(), own = list(terms = function(m) m$selected.terms)
    ),
    case("MASS::lda", three ~ x + z, fit = function(m) predicts()(m)$posterior),
    case("MASS::qda", two ~ x + z, fit = function(m) predicts()(m)$posterior),
    case("e1071::svm", y ~ x + z, fit = predicts(), tolerance = 0.02),
    case("ranger::ranger", y ~ x + z + g,
      num.threads = 1, fit = function(m) predicts()(m)$predictions, tolerance = 0.08,
      also = list(oob = function(m) m$prediction.error)
    ),
    case("randomForest::randomForest", y ~ x + z,
      fit = predicts(), tolerance = 0.08, also = list(oob = function(m) predict(m))
    ),
    case("glmnet::glmnet", two ~ x + g, plain = NULL, fit = predicts(s = 0.01), works = "nobs"),
    case("xgboost::xgboost", y ~ x + z,
      nrounds = 5, max_depth = 2, nthread = 1, plain = NULL, fit = predicts()
    ),
    case("survey::svyglm", y ~ x, plain = NULL),
    case("causalaug::krr", y ~ x + z, fit = predicts()),
    case("stats::loess", y ~ x, surface = "direct", fit = predicts(), tolerance = 0.02)
  )
}

lme4_estimates <- function(model) {
  c(lme4::fixef(model), as.data.frame(lme4::VarCorr(model))$vcov)
}

fixest_statistics <- function() {
  types <- c(
    "n", "ll", "aic", "bic", "rmse", "r2", "ar2", "wr2", "awr2", "pr2", "cor2", "f", "wf", "wald",
    "ivf2", "ivwald", "cd", "kpr", "sargan", "lr", "wlr"
  )
  c(
    lapply(rlang::set_names(types), function(type) {
      function(m) Filter(is.numeric, unlist(fixest::fitstat(m, type, verbose = FALSE)[[1L]][1:2]))
    }),
    hetero = function(m) fixest::se(m, vcov = "hetero"),
    cluster = function(m) fixest::se(m, cluster = ~unit),
    table = function(m) fixest::etable(m, vcov = ~unit)
  )
}
