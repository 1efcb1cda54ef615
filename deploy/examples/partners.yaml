# Two partners get their own rows from one slot. Nobody gets the password hashes.
apiVersion: vastcdc.io/v1
kind: CdcPipeline
metadata:
  name: partners
spec:
  source:
    host: db.example.internal
    database: shop
    user: cdc
    password: {secretKeyRef: {name: shop-db, key: password}}
  tables:
    include: [public.orders, public.users]
    maskKey: {secretKeyRef: {name: shop-db, key: mask-key}}
    rules:
      - {match: public.users, dropColumns: [password_hash]}
  kafka:
    brokers: [kafka.example.internal:9092]
  defaultSubscription: false   # No topics with every tenant's rows.
  subscriptions:
    - name: partner-a
      tables:
        include: [public.orders, public.users]
        rules:
          - match: public.orders
            where: [{column: tenant_id, operator: In, values: ["2", "7"]}]
          - match: public.users
            where: [{column: tenant_id, operator: In, values: ["2", "7"]}]
            maskColumns: {phone: Hash}
      kafka:
        topic: "partner-a.{table}"
        format: debezium
    - name: partner-b
      tables:
        include: [public.orders]
        rules:
          - match: public.orders
            where: [{column: tenant_id, operator: In, values: ["9"]}]
      kafka:
        topic: "partner-b.{table}"
      timeZone: Asia/Shanghai
      onError: Suspend         # If it fails, partner-a streams on.
