# What unequal weights are worth.

# Kish's effective number of rows.
kish_size <- function(weights) {
  .Call(C_kish_size, as.double(weights))
}
