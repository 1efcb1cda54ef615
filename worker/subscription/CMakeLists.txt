vastcdc_library(subscription vastcdc_model OpenSSL::Crypto)
