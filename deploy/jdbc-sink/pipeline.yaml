# With connector.json, Debezium's JDBC sink keeps a second database equal to this one.
# See docs/avro.md.
apiVersion: vastcdc.io/v1
kind: CdcPipeline
metadata:
  name: replica
spec:
  source:
    host: db.example.internal
    database: shop
    user: cdc
    password: {secretKeyRef: {name: shop-db, key: password}}
  tables:
    include: [public.*]
    # Otherwise the sink would store a placeholder for each large value that an update left alone.
    replicaIdentity: SetFull
  kafka:
    brokers: [kafka:9092]
    topic: "replica.{schema}.{table}"
    format: debezium
    debezium: {encoding: Avro}
    schemaRegistry:
      url: http://registry.example.internal:8080/apis/ccompat/v6
