vastcdc_library(import vastcdc_spec)
