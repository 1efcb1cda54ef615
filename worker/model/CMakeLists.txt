vastcdc_library(model vastcdc_state)
