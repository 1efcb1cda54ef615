# The least that a pipeline needs. `kubectl explain cdc.spec` describes every field.
apiVersion: v1
kind: Secret
metadata:
  name: shop-db
stringData:
  password: change-me
---
apiVersion: vastcdc.io/v1
kind: CdcPipeline
metadata:
  name: shop
spec:
  source:
    host: db.example.internal
    database: shop
    user: cdc
    password: {secretKeyRef: {name: shop-db, key: password}}
  tables:
    include: [public.users, public.order_*]
  kafka:
    brokers: [kafka.example.internal:9092]
