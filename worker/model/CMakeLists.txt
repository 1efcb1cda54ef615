vastcdc_library(model vastcdc_base)
