# The populations on which coefficients are reported. No default may be chosen on these.
# populations-tables.R says how they were drawn.

held_out_makers <- list(
  arrests = function() {
    population(
      "Arrests", "carData", c("colour", "sex", "age"),
      list(
        year ~ 1, citizen ~ colour + age + year, employed ~ colour + age + citizen,
        checks ~ colour + sex + age + employed, released ~ colour + citizen + employed + checks
      ),
      list(
        logit(released ~ colour + sex + age + year), counted(checks ~ citizen + sex + age),
        linear(I(employed == "Yes") ~ colour + sex + year)
      )
    )
  },
  charity = function() {
    population(
      "charity", "wooldridge", c("avggift", "propresp"),
      list(
        giftlast ~ avggift, weekslast ~ propresp, mailsyear ~ propresp + avggift,
        resplast ~ propresp + weekslast, respond ~ propresp + weekslast + resplast + mailsyear
      ),
      list(
        logit(respond ~ mailsyear + log(avggift) + resplast),
        linear(log(giftlast) ~ mailsyear + propresp), linear(weekslast ~ mailsyear + propresp)
      )
    )
  },
  couples = function() {
    population(
      "cps91", "wooldridge", c("age", "black", "hispanic"),
      list(
        educ ~ age + black + hispanic, husage ~ age, huseduc ~ educ + black + hispanic + husage,
        kidlt6 ~ age + educ + hispanic, nwifeinc ~ huseduc + husage + black + educ,
        hours ~ age + educ + black + kidlt6 + nwifeinc
      ),
      list(
        linear(hours ~ educ + huseduc + kidlt6), logit(kidlt6 ~ age + husage + black),
        linear(nwifeinc ~ educ + age + hispanic + kidlt6)
      )
    )
  },
  happiness = function() {
    population(
      "happiness", "wooldridge", c("year", "black", "mothfath16"),
      list(
        female ~ 1, educ ~ year + black + mothfath16, prestige ~ educ + black + female,
        regattend ~ black + female + mothfath16, tvhours ~ black + educ + prestige,
        vhappy ~ black + educ + prestige + regattend + tvhours
      ),
      list(
        logit(vhappy ~ mothfath16 + female + educ), counted(tvhours ~ educ + female + regattend),
        linear(prestige ~ mothfath16 + black + year)
      )
    )
  },
  injuries = function() {
    population(
      "injury", "wooldridge", c("male", "age", "ky"),
      list(
        afchnge ~ 1, married ~ male + age + ky, construc ~ male + age + ky,
        lprewage ~ male + age + ky + married + construc + afchnge, hosp ~ age + construc + ky,
        ldurat ~ age + ky + afchnge + lprewage + hosp
      ),
      list(
        linear(ldurat ~ afchnge + male + married + construc), logit(hosp ~ age + male + lprewage),
        linear(lprewage ~ afchnge + male + age)
      )
    )
  },
  men = function() {
    population(
      "Males", "plm", c("ethn", "school"),
      list(
        year ~ 1, exper ~ year + school + ethn, health ~ school, married ~ exper + school + ethn,
        union ~ ethn + school + exper, wage ~ school + exper + ethn + married + union + health
      ),
      list(
        linear(wage ~ year + school + married), logit(union ~ married + school + exper),
        linear(wage ~ union + health + year)
      )
    )
  },
  smoking = function() {
    population(
      "SmokeBan", "AER", c("age", "afam", "hispanic"),
      list(
        gender ~ 1, college ~ age + afam + hispanic + gender, ban ~ college + gender + age,
        smoker ~ age + afam + hispanic + gender + college + ban
      ),
      list(
        logit(smoker ~ ban + gender + age), logit(ban ~ hispanic + afam + gender),
        linear(I(smoker == "yes") ~ college + hispanic)
      ),
      prepare = function(data) cbind(data, college = data$education %in% c("college", "master"))
    )
  },
  wells = function() {
    population(
      "Wells", "carData", c("arsenic", "distance"),
      list(
        education ~ 1, association ~ education,
        switch ~ arsenic + distance + education + association
      ),
      list(
        logit(switch ~ distance + education), linear(distance ~ education + association),
        logit(switch ~ log(arsenic) + association)
      )
    )
  }
)
