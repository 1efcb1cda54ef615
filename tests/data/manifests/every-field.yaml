# No field that the worker reads has its default here.
apiVersion: vastcdc.io/v1
kind: CdcPipeline
metadata: {name: shop, namespace: sales, uid: 0b1c}
spec:
  source:
    host: db-0
    port: 26000
    replicationPort: 26001
    standbys:
      - host: db-1
      - {host: "::1", port: 1, replicationPort: 2}
    database: My-Db
    user: cdc
    password: {env: DB_PASSWORD}
    encoding: GBK
    resyncAfterDdl: false
    tls:
      mode: verify-full
      ca: &ca {file: /tls/ca.pem}
      cert: {secretKeyRef: {name: db-tls, key: tls.crt}}
      key: {secretKeyRef: {name: db-tls, key: tls.key}}
    publication: {name: Their Pub, manage: false}
    slot: {name: our_slot, deletionPolicy: Retain, onLoss: Continue, walWarning: 5k, walLimit: 7000}
  tables:
    include: [public.*, 'app."订单"']
    exclude: [public.tmp_*]
    onNew: Report
    replicaIdentity: KeyOnly
  kafka:
    brokers: [kafka-0:9093, "[::1]:9093"]
    tls: {ca: *ca}
    sasl: {mechanism: SCRAM-SHA-512, user: producer, password: {env: KAFKA_PASSWORD}}
    topic: cdc.{database}.{table}
    createTopics: no
    partitions: 12
    replicationFactor: 2
    stateTopic: state
    transactionalId: txn
    deadLetterTopic: dead
    delivery: AtLeastOnce
    compression: zstd
    maxMessageBytes: 2048
    properties: {linger.ms: 20, client.id: shop}
  timeZone: Asia/Shanghai
  onBadRow: DeadLetter
  checkpoint: {interval: 2m}
  request: {id: first, action: Reset}
  verify: {schedule: 30 3 * * mon-fri}
  paused: true
  worker: {logLevel: debug, spillLimit: 3Mi}
