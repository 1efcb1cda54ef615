vastcdc_library(state vastcdc_spec)
