# Real panels for the mechanism transfer benchmarks. In each, the first column is the domain
# and the second is the outcome. Defaults were chosen on the "tuning" panels only.

# `keys` names the domain column and any time column. Keeps complete rows, and the first 150 domains
# with enough of them to leave some for testing.
define_panel <- function(role, name, package, keys, ...) {
  all <- as.data.frame(package_data(name, package))
  data <- data.frame(domain = as.character(all[[keys[1]]]), eval(substitute(list(...)), all))
  kept <- is.finite(rowSums(data[-1]))
  kept <- kept & stats::ave(kept, data$domain, FUN = sum) >= 7
  kept <- kept & data$domain %in% utils::head(unique(data$domain[kept]), 150)
  time <- if (length(keys) > 1) as.numeric(as.character(all[[keys[2]]]))[kept]
  list(role = role, source = paste0(package, "::", name), data = data[kept, ], time = time)
}

transfer_panels <- function() {
  # nolint start: object_usage_linter. The columns are looked up in each data set.
  list(
    cigarettes = define_panel(
      "tuning", "Cigar", "plm", c("state", "year"),
      sales = log(sales), price = log(price / cpi), income = log(ndi / cpi),
      next_door = log(pimin / cpi)
    ),
    investment = define_panel(
      "tuning", "Grunfeld", "plm", c("firm", "year"),
      inv = log(inv), value = log(value), capital = log(capital)
    ),
    guns = define_panel(
      "tuning", "Guns", "AER", c("state", "year"),
      violent = log(violent), prisoners = log(prisoners), income = log(income), male = male,
      density = log(density)
    ),
    schools = define_panel(
      "tuning", "MathAchieve", "nlme", "School",
      maths = MathAch, status = SES
    ),
    driving = define_panel(
      "tuning", "driving", "wooldridge", c("state", "year"),
      deaths = totfatrte, miles = vehicmilespc, unemployment = unem, young = perc14_24
    ),
    parity = define_panel(
      "tuning", "Parity", "plm", c("country", "time"),
      exchange = ls, prices = lp, short_rate = is, long_rate = il
    ),
    housing = define_panel(
      "tuning", "Hedonic", "plm", "townid",
      value = mv, rooms = rm, status = lstat, age = age, distance = dis
    ),
    raw_investment = define_panel(
      "tuning", "Grunfeld", "plm", c("firm", "year"),
      inv = inv, value = value, capital = capital
    ),
    chicks = define_panel(
      "tuning", "ChickWeight", "datasets", "Chick",
      weight = weight, days = Time
    ),
    sleep = define_panel(
      "tuning", "sleepstudy", "lme4", "Subject",
      reaction = Reaction, days = Days
    ),
    production = define_panel(
      "tuning", "Produc", "plm", c("state", "year"),
      product = log(gsp), public = log(pcap), private = log(pc), labour = log(emp),
      unemployment = unemp
    ),
    growth = define_panel(
      "tuning", "SumHes", "plm", c("country", "year"),
      gdp = log(gdp), population = log(pop), saving = sr
    ),
    airlines = define_panel(
      "tuning", "USAirlines", "AER", c("firm", "year"),
      cost = log(cost), output = log(output), price = log(price), load = load
    ),
    seat_belts = define_panel(
      "tuning", "USSeatBelts", "AER", c("state", "year"),
      fatalities = log(fatalities), miles = log(miles), income = log(income), age = age
    ),
    prisons = define_panel(
      "tuning", "prison", "wooldridge", c("state", "year"),
      crime = lcriv, prisoners = lpris, police = log(polpc), income = log(incpc),
      unemployment = unem
    ),
    employment = define_panel(
      "tuning", "EmplUK", "plm", c("firm", "year"),
      employment = log(emp), wage = log(wage), capital = log(capital), output = log(output)
    ),
    pupils = define_panel(
      "tuning", "bdf", "nlme", "schoolNR",
      language = langPOST, before = langPRET, verbal = IQ.verb, status = ses
    ),
    rice = define_panel(
      "tuning", "RiceFarms", "plm", "region",
      output = log(goutput), size = log(size), seed = log(seed), urea = log(urea),
      labour = log(totlabor)
    ),
    gasoline = define_panel(
      "tuning", "Gasoline", "plm", c("country", "year"),
      fuel = lgaspcar, income = lincomep, price = lrpmg, cars = lcarpcap
    ),
    natural_gas = define_panel(
      "reported", "NaturalGas", "AER", c("state", "year"),
      consumption = log(consumption), price = log(price), heating = log(heating),
      income = log(income)
    ),
    municipalities = define_panel(
      "reported", "Municipalities", "AER", c("municipality", "year"),
      spending = expenditures, revenues = revenues, grants = grants
    ),
    fatalities = define_panel(
      "reported", "Fatalities", "AER", c("state", "year"),
      deaths = 1e4 * fatal / pop, beer_tax = beertax, unemployment = unemp, income = log(income)
    ),
    crime = define_panel(
      "reported", "Crime", "plm", c("county", "year"),
      crime = lcrmrte, arrests = lprbarr, convictions = lprbconv, police = lpolpc
    ),
    hours = define_panel(
      "reported", "LaborSupply", "plm", c("id", "year"),
      hours = lnhr, wage = lnwg, children = kids
    ),
    spanish_firms = define_panel(
      "reported", "Snmesp", "plm", c("firm", "year"),
      employment = n, wage = w, output = y, capital = k
    ),
    counties = define_panel(
      "reported", "countymurders", "wooldridge", c("countyid", "year"),
      benefits = log(rpcincmaint), income = log(rpcpersinc), young = perc2029,
      population = lpopul
    ),
    districts = define_panel(
      "reported", "mathpnl", "wooldridge", c("distid", "year"),
      passing = math4, spending = lrexpp, lunch = lunch, pupils = lenrol
    ),
    wages = define_panel(
      "reported", "wagepan", "wooldridge", c("nr", "year"),
      wage = lwage, hours = hours, union = union, married = married
    ),
    claims = define_panel(
      "reported", "ezunem", "wooldridge", c("city", "year"),
      claims = luclms, zone = ez
    )
  )
  # nolint end
}
