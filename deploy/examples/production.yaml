# A VastBase cluster with a standby, TLS on both sides, and a cap on the WAL that may be held.
apiVersion: vastcdc.io/v1
kind: CdcPipeline
metadata:
  name: billing
spec:
  source:
    host: db-1.example.internal
    replicationPort: 5433   # The HA port, when enable_thread_pool is on.
    standbys:
      - {host: db-2.example.internal, replicationPort: 5433}
    database: billing
    user: cdc
    password: {secretKeyRef: {name: billing-db, key: password}}
    tls:
      mode: verify-full
      ca: {secretKeyRef: {name: billing-db, key: ca.crt}}
    slot:
      walWarning: 20Gi
      walLimit: 100Gi       # Above this, the stream is given up to save the server's disk.
  tables:
    include: [billing.*]
    exclude: [billing.tmp_*]
  kafka:
    brokers: [kafka-1.example.internal:9093, kafka-2.example.internal:9093]
    tls:
      ca: {secretKeyRef: {name: billing-kafka, key: ca.crt}}
    sasl:
      mechanism: SCRAM-SHA-512
      user: billing-cdc
      password: {secretKeyRef: {name: billing-kafka, key: password}}
    replicationFactor: 3
  timeZone: Asia/Shanghai
  verify:
    schedule: "0 19 * * 6"  # In UTC. This is Sunday at 03:00 in Shanghai.
  worker:
    spillLimit: 10Gi
    resources:
      requests: {cpu: "1", memory: 512Mi, ephemeral-storage: 10Gi}
      limits: {memory: 512Mi}
