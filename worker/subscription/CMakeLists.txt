vastcdc_library(subscription vastcdc_model vastcdc_spec OpenSSL::Crypto)
