#' Status attainment in the 2016 General Social Survey
#'
#' Family background, schooling, occupation and income of 1,314 US adults aged 25 to 64: the
#' respondents who have all six variables. `gss_graph` says which of them cause which. It is the
#' status attainment model of Duncan, Featherman and Duncan (1972), as Teshima and Sugiyama (2021)
#' drew it.
#'
#' @format `gss` is a data frame of six integer columns:
#' \describe{
#'   \item{father_occ}{Prestige of the father's occupation.}
#'   \item{father_educ}{The father's years of schooling.}
#'   \item{siblings}{Number of brothers and sisters.}
#'   \item{educ}{Years of schooling.}
#'   \item{occ}{Prestige of the respondent's occupation.}
#'   \item{income}{Family income bracket, from 1 to 26.}
#' }
#' `gss_graph` is a causal graph (see [as_admg()]) with eight arrows, and three pairs that share a
#' hidden cause.
#' @source The General Social Survey, NORC at the University of Chicago, by way of `GSS.2016` in
#'   the R package rioplot and `gss_sm` in the R package socviz. It is not the private extract of
#'   1,380 rows that Teshima's dissertation uses.
#' @name gss
#' @aliases gss_graph
#' @docType data
#' @keywords datasets
#' @usage
#' gss
#' gss_graph
#' @examples
#' head(gss)
#' gss_graph
NULL

#' Gasoline demand in 18 OECD countries, 1960 to 1978
#'
#' A panel with a row for each country and year: how much gasoline a car uses, with income, the
#' price of gasoline and car ownership.
#'
#' @format A data frame of 342 rows. The four measurements are logarithms.
#' \describe{
#'   \item{country}{A factor with 18 levels.}
#'   \item{year}{The year.}
#'   \item{lgaspcar}{Gasoline consumption per car.}
#'   \item{lincomep}{Real income per person.}
#'   \item{lrpmg}{Real price of gasoline.}
#'   \item{lcarpcap}{Cars per person.}
#' }
#' @source Baltagi, B. H. and Griffin, J. M. (1983). Gasoline demand in the OECD: an application of
#'   pooling and testing procedures. *European Economic Review*, 22, 117-137. By way of `Gasoline`
#'   in the R package plm.
#' @name gasoline
#' @docType data
#' @keywords datasets
#' @usage gasoline
#' @examples
#' head(gasoline)
NULL
