# Large real tables that stand for populations, each with a graph and its regressions. The graphs
# are model-labelled: a language model drew them, and chose the formulas, from the variables'
# descriptions and before any association was computed. The tables go in turn
# to the "tuning" half, on which defaults may be chosen, and to the "report" half. Both have
# borne on how coefficients are calibrated, so those are reported on eight more, which are
# "held-out".

# `background` variables have no modelled causes and may all be confounded.
population <- function(name, package, background, arrows, fits, prepare = identity, set = name) {
  pairs <- utils::combn(background, 2L)
  drawn <- causalaug::as_admg(arrows)
  nodes <- union(background, causalaug::admg_nodes(drawn))
  graph <- causalaug::as_admg(nodes = nodes, rbind(
    data.frame(from = pairs[1L, ], to = pairs[2L, ], type = "<->"),
    as.data.frame(drawn)[c("from", "to", "type")]
  ))
  data <- prepare(as.data.frame(package_data(name, package, set)))
  data <- droplevels(stats::na.omit(data[nodes]))
  row.names(data) <- NULL
  list(data = data, graph = graph, fits = fits)
}

linear <- function(formula) list(learner = "lm", formula = formula)
logit <- function(formula) list(learner = "logit", formula = formula)
counted <- function(formula) list(learner = "poisson", formula = formula)

population_makers <- list(
  alcohol = function() {
    population(
      "alcohol", "wooldridge", c("age", "white", "fathalc", "unemrate", "ethanol"),
      list(
        educ ~ age + white + fathalc, married ~ age + white + educ,
        abuse ~ age + fathalc + ethanol + married, exhealth ~ age + educ + abuse,
        employ ~ age + white + educ + married + exhealth + abuse + unemrate
      ),
      list(
        linear(educ ~ age + white + fathalc + unemrate), logit(exhealth ~ age + educ + married),
        linear(employ ~ fathalc + educ + ethanol + unemrate)
      )
    )
  },
  apipop = function() {
    population(
      "apipop", "survey", c("stype", "avg.ed", "ell"),
      list(
        meals ~ stype + avg.ed + ell, mobility ~ meals, enroll ~ stype + ell,
        full ~ stype + meals + ell, api99 ~ stype + avg.ed + ell + meals + mobility + full,
        api00 ~ api99 + stype + meals
      ),
      list(
        linear(api00 ~ avg.ed + ell + mobility + full), linear(full ~ avg.ed + log(enroll)),
        linear(api00 ~ api99 + full + mobility)
      ),
      set = "api"
    )
  },
  card = function() {
    population(
      "card", "wooldridge", c("age", "black", "south66", "smsa66", "momdad14"),
      list(
        nearc4 ~ south66 + smsa66, educ ~ age + black + south66 + smsa66 + momdad14 + nearc4,
        south ~ south66 + black, smsa ~ smsa66 + educ, lwage ~ age + black + educ + south + smsa
      ),
      list(
        linear(lwage ~ nearc4 + age + black + momdad14), linear(lwage ~ educ + south66 + smsa66),
        logit(smsa ~ nearc4 + black + educ)
      )
    )
  },
  catholic = function() {
    population(
      "catholic", "wooldridge", c("hispan", "black", "motheduc", "fatheduc", "parcath"),
      list(
        female ~ 1, lfaminc ~ hispan + black + motheduc + fatheduc,
        cathhs ~ parcath + lfaminc + motheduc,
        read12 ~ female + hispan + black + motheduc + fatheduc + lfaminc + cathhs,
        math12 ~ female + black + fatheduc + lfaminc + cathhs + read12
      ),
      list(
        linear(math12 ~ parcath + motheduc + female + lfaminc),
        linear(read12 ~ female + fatheduc + parcath), linear(lfaminc ~ motheduc + female + hispan)
      )
    )
  },
  college = function() {
    population(
      "CollegeDistance", "AER", c("ethnicity", "fcollege", "mcollege", "urban", "region"),
      list(
        gender ~ 1, income ~ ethnicity + fcollege + mcollege, home ~ income + urban + ethnicity,
        distance ~ urban + region, tuition ~ region,
        score ~ gender + ethnicity + fcollege + mcollege + income,
        education ~ score + fcollege + mcollege + income + distance + tuition
      ),
      list(
        linear(education ~ gender + urban + distance + fcollege),
        linear(score ~ home + distance + tuition + gender),
        logit(I(education >= 16) ~ score + gender + home + income)
      )
    )
  },
  doctor = function() {
    population(
      "DoctorVisits", "AER", c("gender", "age"),
      list(
        income ~ gender + age, private ~ income + age + gender, lchronic ~ age + income,
        illness ~ gender + age + lchronic, health ~ illness + lchronic + income,
        reduced ~ illness + lchronic + health, visits ~ age + private + illness + reduced + health
      ),
      list(
        counted(visits ~ gender + age + income), linear(health ~ gender + age + private),
        counted(illness ~ income + private + age)
      )
    )
  },
  fertility = function() {
    population(
      "fertil2", "wooldridge", c("age", "urban", "protest"),
      list(
        frsthalf ~ 1, educ ~ age + urban + protest + frsthalf, radio ~ urban + educ,
        evermarr ~ age + educ + urban, usemeth ~ age + educ + urban + evermarr + radio,
        children ~ age + educ + urban + evermarr + usemeth
      ),
      list(
        counted(children ~ age + I(age^2) + educ + radio), logit(usemeth ~ educ + protest + urban),
        linear(children ~ frsthalf + protest + urban)
      )
    )
  },
  gpa = function() {
    population(
      "gpa2", "wooldridge", c("female", "white", "hsize"),
      list(
        athlete ~ female + white, verbmath ~ female, sat ~ female + white + hsize + athlete,
        hsperc ~ female + sat + athlete, tothrs ~ athlete,
        colgpa ~ female + white + sat + hsperc + tothrs
      ),
      list(
        linear(colgpa ~ hsize + female + verbmath), linear(colgpa ~ sat + hsperc + hsize + tothrs),
        logit(I(colgpa >= 3) ~ sat + female + verbmath)
      )
    )
  },
  gss = function() {
    population(
      "GSS7402", "AER", c("year", "age", "ethnicity", "immigrant"),
      list(
        city16 ~ year + age + ethnicity + immigrant, siblings ~ year + age + ethnicity + city16,
        lowincome16 ~ ethnicity + siblings,
        education ~ year + age + ethnicity + city16 + siblings + lowincome16,
        kids ~ year + age + ethnicity + siblings + education
      ),
      list(
        counted(kids ~ age + city16 + lowincome16 + siblings),
        linear(education ~ siblings + immigrant + age), linear(kids ~ education + city16 + year)
      )
    )
  },
  insurance = function() {
    population(
      "HealthInsurance", "AER", c("age", "ethnicity", "region"),
      list(
        gender ~ 1, degree ~ age + gender + ethnicity + region,
        married ~ age + gender + ethnicity + degree, family ~ age + married + ethnicity,
        selfemp ~ age + gender, limit ~ age + degree,
        insurance ~ age + ethnicity + region + degree + married + selfemp
      ),
      list(
        logit(insurance ~ age + gender + family + degree), linear(family ~ gender + degree + age),
        linear(I(insurance == "yes") ~ region + married + limit)
      ),
      prepare = function(data) {
        cbind(data, degree = data$education %in% c("bachelor", "master", "phd"))
      }
    )
  },
  labour = function() {
    population(
      "labsup", "wooldridge", c("age", "black", "educ"),
      list(
        samesex ~ 1, boy1st ~ 1, agefstm ~ age + black + educ,
        kids ~ age + black + educ + agefstm + samesex, nonmomi ~ age + black + educ + agefstm,
        weeks ~ age + black + educ + kids + nonmomi, hours ~ weeks + black + kids,
        labinc ~ age + educ + weeks + hours
      ),
      list(
        linear(weeks ~ samesex + agefstm + educ), linear(labinc ~ kids + black + nonmomi + educ),
        counted(kids ~ samesex + boy1st + educ + age)
      )
    )
  },
  medical = function() {
    population(
      "NMES1988", "AER", c("age", "gender", "afam", "region"),
      list(
        school ~ age + afam + region, married ~ age + gender + afam,
        income ~ school + married + gender + afam, insurance ~ school + income + afam,
        chronic ~ age + gender + school, adl ~ age + chronic + gender,
        health ~ chronic + adl + school + income, visits ~ chronic + health + insurance + gender
      ),
      list(
        counted(visits ~ age + school + married + chronic), logit(adl ~ age + school + income),
        linear(chronic ~ income + married + insurance)
      )
    )
  },
  pensions = function() {
    population(
      "k401ksubs", "wooldridge", c("age", "male"),
      list(
        marr ~ age + male, fsize ~ age + marr, inc ~ age + male + marr, e401k ~ inc + age,
        pira ~ inc + age + fsize, nettfa ~ inc + age + fsize + e401k + pira
      ),
      list(
        linear(nettfa ~ e401k + marr + male + age), logit(pira ~ e401k + log(inc) + marr),
        logit(e401k ~ marr + male + fsize)
      )
    )
  },
  resumes = function() {
    population(
      "ResumeNames", "AER", c("city", "gender"),
      list(
        ethnicity ~ 1, quality ~ 1, college ~ city + gender, experience ~ city + gender + quality,
        jobs ~ city + experience + quality, holes ~ quality + city + experience,
        email ~ quality, call ~ ethnicity + city + gender + experience + holes + college
      ),
      list(
        linear(I(call == "yes") ~ ethnicity + quality + jobs),
        linear(jobs ~ ethnicity + college + quality), logit(holes ~ email + gender + jobs)
      )
    )
  },
  twoyear = function() {
    population(
      "twoyear", "wooldridge", c("black", "hispanic", "south"),
      list(
        female ~ 1, stotal ~ female + black + hispanic + south, phsrank ~ female + stotal,
        univ ~ stotal + phsrank + black, jc ~ stotal + univ + hispanic, exper ~ female + univ + jc,
        lwage ~ female + black + south + stotal + univ + jc + exper
      ),
      list(
        linear(lwage ~ jc + univ + exper + phsrank), linear(lwage ~ phsrank + female + south),
        logit(I(univ > 0) ~ female + stotal + south)
      )
    )
  },
  wage = function() {
    population(
      "Wage", "ISLR2", c("year", "age", "white"),
      list(
        education ~ age + white, married ~ age + white + education, jobclass ~ education + age,
        health ~ age + education, logwage ~ year + age + education + married + jobclass + health,
        health_ins ~ logwage + jobclass + age
      ),
      list(
        linear(logwage ~ age + I(age^2) + white + year), linear(logwage ~ education + jobclass),
        logit(health_ins ~ married + health + year + white)
      ),
      prepare = function(data) {
        cbind(data, white = data$race == "1. White", married = data$maritl == "2. Married")
      }
    )
  },
  serum = function() {
    population(
      "flchain", "survival", c("age", "sex"),
      list(
        sample.yr ~ age, mgus ~ age, creatinine ~ age + sex, kappa ~ age + creatinine + mgus,
        lambda ~ age + creatinine + mgus + kappa, death ~ age + sex + sample.yr + kappa + lambda
      ),
      list(
        logit(death ~ age + sex + log(creatinine)), linear(log(kappa) ~ age + sex + sample.yr),
        linear(log(lambda) ~ sex + log(creatinine))
      )
    )
  }
)

source(bench_file("populations-held-out.R"), local = TRUE)

# A named list of populations, each with `data`, `graph` and `fits`.
populations <- function(half = c("tuning", "report")) {
  halves <- rep_len(c("tuning", "report"), length(population_makers))
  makers <- c(population_makers[halves %in% half], if ("held-out" %in% half) held_out_makers)
  lapply(makers, function(make) make())
}
