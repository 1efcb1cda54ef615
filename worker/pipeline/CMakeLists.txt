vastcdc_library(pipeline vastcdc_postgres vastcdc_canal vastcdc_debezium
                vastcdc_wal2json vastcdc_sink vastcdc_checkpoint vastcdc_snapshot vastcdc_verify)
