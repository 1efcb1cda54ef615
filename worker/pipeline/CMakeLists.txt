vastcdc_library(pipeline vastcdc_postgres vastcdc_route vastcdc_format vastcdc_sink
                vastcdc_checkpoint vastcdc_snapshot vastcdc_compare)
