# Real panels for the placebo tests of a policy's effect, each a matrix of domains by periods.
# Defaults were chosen on the "tuning" panels only.

# Keeps the first `most` domains that have every period.
as_paths <- function(data, domain, time, outcome, most = 60) {
  data <- as.data.frame(data)
  values <- eval(substitute(outcome), data)
  paths <- tapply(values, list(factor(data[[domain]]), factor(data[[time]])), mean)
  utils::head(paths[is.finite(rowSums(paths)), ], most)
}

# nolint start: object_usage_linter. The columns are looked up in each data set.
tuning_paths <- function() {
  cigar <- package_data("Cigar", "plm")
  produc <- package_data("Produc", "plm")
  guns <- package_data("Guns", "AER")
  driving <- package_data("driving", "wooldridge")
  world <- package_data("SumHes", "plm")
  parity <- package_data("Parity", "plm")
  list(
    cigarette_price = as_paths(cigar, "state", "year", log(price)),
    state_income = as_paths(cigar, "state", "year", log(ndi)),
    state_product = as_paths(produc, "state", "year", log(gsp)),
    state_jobless = as_paths(produc, "state", "year", unemp),
    saving = as_paths(world, "country", "year", sr),
    world_income = as_paths(world, "country", "year", log(gdp)),
    violence = as_paths(guns, "state", "year", log(violent)),
    murder = as_paths(guns, "state", "year", log(murder)),
    robbery = as_paths(guns, "state", "year", robbery),
    road_deaths = as_paths(driving, "state", "year", totfatrte),
    weekend_deaths = as_paths(driving, "state", "year", log(wkndfatrte)),
    miles = as_paths(driving, "state", "year", vehicmilespc),
    fuel = as_paths(package_data("Gasoline", "plm"), "country", "year", lgaspcar),
    wages = as_paths(package_data("LaborSupply", "plm"), "id", "year", lnwg),
    chicks = as_paths(package_data("ChickWeight", "datasets"), "Chick", "Time", log(weight)),
    interest = as_paths(parity[parity$time %% 2 == 0, ], "country", "time", il)
  )
}

# `folder` has the panels of Arkhangelsky and others (2021), from the synthdid repository.
reported_paths <- function(folder) {
  read <- function(name) utils::read.csv(file.path(folder, paste0("panel_", name, ".csv")))
  cps <- read("cps")
  smoking <- read("smoking")
  counties <- package_data("countymurders", "wooldridge")
  trains <- as.data.frame(package_data("Chicago", "modeldata"))
  trains <- data.frame(utils::stack(trains[2:21]), half = cut(trains$date, "6 months"))
  list(
    cps_wage = as_paths(cps, "state", "year", log_wage),
    cps_jobless = as_paths(cps, "state", "year", urate),
    cps_hours = as_paths(cps, "state", "year", hours),
    penn = as_paths(read("penn"), "country", "year", log_gdp, Inf),
    smoking = as_paths(smoking[smoking$state != "California", ], "state", "year", packs),
    seat_belts = as_paths(package_data("USSeatBelts", "AER"), "state", "year", log(fatalities)),
    prisoners = as_paths(package_data("prison", "wooldridge"), "state", "year", lpris),
    benefits = as_paths(counties, "countyid", "year", log(rpcincmaint)),
    spending = as_paths(
      package_data("Municipalities", "AER"), "municipality", "year", expenditures
    ),
    investment = as_paths(package_data("Grunfeld", "plm"), "firm", "year", log(inv)),
    claims = as_paths(package_data("ezunem", "wooldridge"), "city", "year", luclms),
    ridership = as_paths(trains, "ind", "half", log(values + 0.01)),
    milk = as_paths(package_data("Milk", "nlme"), "Cow", "Time", protein)
  )
}
# nolint end

# The last ten periods are hidden, or a third in a short panel. With `known`, the whole panel starts
# so many periods before those.
placebo_design <- function(paths, known = Inf) {
  hidden <- min(10, ncol(paths) %/% 3)
  known <- min(known, ncol(paths) - hidden)
  list(paths = paths[, utils::tail(seq_len(ncol(paths)), known + hidden)], known = known)
}
