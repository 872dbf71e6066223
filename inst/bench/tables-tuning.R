# The tables on which defaults were chosen.
#
# The graphs of gss, gss_long and sachs are Teshima and Sugiyama's (2021). Those of auto_mpg,
# boston and the wines are DirectLiNGAM's on all rows, as in that paper.

wages_table <- function() {
  data <- package_data("CPS1985", "AER")
  data$wage <- log(data$wage)
  real_table(data, with_background(
    c("age", "ethnicity", "region"),
    education ~ age + ethnicity + region, married ~ age,
    occupation ~ education + gender, sector ~ occupation + gender,
    union ~ occupation + sector + gender + age + region,
    wage ~ education + age + gender + occupation + union + region
  ), "wage", "union")
}

prestige_table <- function() {
  real_table(package_data("Prestige", "carData"), list(
    education ~ type, women ~ type, income ~ education + women + type,
    prestige ~ education + income + type
  ), "prestige")
}

schools_table <- function() {
  real_table(package_data("CASchools", "AER"), with_background(
    c("income", "english", "students"),
    calworks ~ income + english, lunch ~ income + calworks + english,
    expenditure ~ income + lunch + students, computer ~ students + expenditure,
    read ~ income + english + lunch + expenditure, math ~ read + income + lunch + english
  ), "read")
}

labour_table <- function() {
  real_table(package_data("PSID1976", "AER"), with_background(
    c("age", "meducation", "feducation", "city"),
    education ~ meducation + feducation + city, hage ~ age, heducation ~ education + hage + city,
    youngkids ~ age, oldkids ~ age + youngkids, hwage ~ heducation + hage + city,
    experience ~ age + education + youngkids + oldkids + hwage,
    hours ~ experience + youngkids + oldkids + age + education + hwage
  ), "hours")
}

houses_table <- function() {
  real_table(package_data("HousePrices", "AER"), with_background(
    c("lotsize", "prefer"),
    stories ~ lotsize, bedrooms ~ stories + lotsize, bathrooms ~ bedrooms + stories + lotsize,
    driveway ~ lotsize + prefer, garage ~ lotsize + driveway + bathrooms,
    fullbase ~ stories + prefer + bedrooms, recreation ~ fullbase + lotsize,
    aircon ~ stories + lotsize + prefer,
    price ~ lotsize + prefer + stories + bathrooms + garage + fullbase + aircon + driveway
  ), "price", "aircon")
}

file_table <- function(folder, name, edges, target) {
  read <- function(file) utils::read.csv(file.path(folder, paste0(file, ".csv")))
  edges <- read(edges)
  if (!is.null(edges$data)) edges <- edges[edges$data == name, c("from", "to")]
  real_table(read(name), edges, target)
}

attendance_table <- function() {
  real_table(package_data("attend", "wooldridge"), with_background(
    c("ACT", "frosh"),
    priGPA ~ ACT + frosh, atndrte ~ priGPA + ACT + frosh, hwrte ~ atndrte + priGPA,
    stndfnl ~ ACT + priGPA + atndrte + hwrte, termGPA ~ stndfnl + priGPA + atndrte + hwrte
  ), "stndfnl", "frosh")
}

sleep_table <- function() {
  real_table(package_data("sleep75", "wooldridge"), with_background(
    c("age", "male", "south"),
    educ ~ age + south, marr ~ age + male, yngkid ~ age + marr, gdhlth ~ age + educ,
    totwrk ~ male + yngkid + gdhlth + educ, sleep ~ totwrk + age + educ + male + south
  ), "sleep", "male")
}

concrete_table <- function() {
  data <- as.data.frame(package_data("concrete", "modeldata"))
  real_table(data, with_background(
    names(data)[1:7], stats::reformulate(names(data)[1:8], "compressive_strength")
  ), "compressive_strength")
}

baseball_table <- function() {
  data <- package_data("Hitters", "ISLR2")
  data$Salary <- log(data$Salary)
  real_table(data, list(
    CAtBat ~ Years, AtBat ~ CAtBat + Years, Hits ~ AtBat, Walks ~ AtBat + CAtBat, HmRun ~ AtBat,
    RBI ~ Hits + HmRun, Salary ~ Years + CAtBat + Hits + Walks + RBI + Division
  ), "Salary")
}

# Six need `folder`, which holds the dissertation's data sets as CSV files.
tuning_tables <- function(folder) {
  from_file <- function(n, ...) if (!is.null(folder)) sized(n, file_table(folder, ...))
  Filter(length, list(
    gss_long = from_file(140L, "gss", "gss_edges", "occ"),
    sachs = from_file(85L, "sachs", "sachs_edges", "PKA"),
    auto_mpg = from_file(40L, "auto_mpg", "lingam_edges", "mpg"),
    wine_white = from_file(300L, "wine_white", "lingam_edges", "quality"),
    wages = sized(100L, wages_table()),
    prestige = sized(30L, prestige_table()),
    linear_a = sized(30L, simulate_table("linear", 8L, 1L)),
    nonlinear_a = sized(200L, simulate_table("nonlinear", 8L, 2L)),
    heavy_a = sized(60L, simulate_table("heavy", 8L, 3L)),
    hetero_a = sized(150L, simulate_table("hetero", 8L, 4L)),
    mixed_a = sized(100L, simulate_table("mixed", 10L, 5L)),
    wide_a = sized(60L, simulate_table("linear", 30L, 6L)),
    gss = sized(100L, real_table(causalaug::gss, causalaug::gss_graph, "occ")),
    boston = from_file(50L, "boston", "lingam_edges", "MEDV"),
    wine_red = from_file(160L, "wine_red", "lingam_edges", "quality"),
    schools = sized(30L, schools_table()),
    labour = sized(300L, labour_table()),
    houses = sized(80L, houses_table()),
    linear_b = sized(50L, simulate_table("linear", 8L, 1001L)),
    nonlinear_b = sized(100L, simulate_table("nonlinear", 8L, 1002L)),
    heavy_b = sized(150L, simulate_table("heavy", 8L, 1003L)),
    hetero_b = sized(300L, simulate_table("hetero", 8L, 1004L)),
    mixed_b = sized(60L, simulate_table("mixed", 10L, 1005L)),
    wide_b = sized(100L, simulate_table("linear", 30L, 1006L)),
    attendance = sized(80L, attendance_table()),
    sleep = sized(150L, sleep_table()),
    concrete = sized(120L, concrete_table()),
    baseball = sized(60L, baseball_table())
  ))
}
