# The one place where a pipeline's fields, defaults and descriptions are written. The programs embed
# this file, and read its patterns as POSIX extended expressions.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: cdcpipelines.vastcdc.io
spec:
  group: vastcdc.io
  scope: Namespaced
  names:
    kind: CdcPipeline
    listKind: CdcPipelineList
    plural: cdcpipelines
    singular: cdcpipeline
    shortNames: [cdc]
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Reason, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].reason'}
        - {name: Lag, type: integer, description: In seconds., jsonPath: .status.worker.lagSeconds}
        - {name: Position, type: string, jsonPath: .status.worker.position}
        - {name: InSync, type: string, jsonPath: '.status.conditions[?(@.type=="InSync")].status'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Message, type: string, priority: 1, jsonPath: '.status.conditions[?(@.type=="Ready")].message'}
      schema:
        openAPIV3Schema:
          description: A stream of row changes from one VastBase, openGauss, PostgreSQL, MySQL or MariaDB server into Kafka.
          type: object
          required: [spec]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              description: What to stream, and where.
              type: object
              required: [source, tables, kafka]
              # After a Handover, `source` takes these from `nextSource`.
              x-kubernetes-validations:
                - message: database cannot change; create a new pipeline instead
                  rule: >-
                    !has(self.source.database) || !has(oldSelf.source.database) || self.source.database == oldSelf.source.database ||
                    (has(oldSelf.nextSource) && has(oldSelf.nextSource.database) && self.source.database == oldSelf.nextSource.database)
                - message: plugin cannot change; create a new pipeline instead
                  rule: >-
                    self.source.plugin == oldSelf.source.plugin ||
                    (has(oldSelf.nextSource) && self.source.plugin == oldSelf.nextSource.plugin)
                - message: the publication's name cannot change; create a new pipeline instead
                  rule: >-
                    (has(self.source.publication.name) == has(oldSelf.source.publication.name) &&
                    (!has(self.source.publication.name) || self.source.publication.name == oldSelf.source.publication.name)) ||
                    (has(oldSelf.nextSource) && has(self.source.publication.name) == has(oldSelf.nextSource.publication.name) &&
                    (!has(self.source.publication.name) || self.source.publication.name == oldSelf.nextSource.publication.name))
                - message: the slot's name cannot change; create a new pipeline instead
                  rule: >-
                    (has(self.source.slot.name) == has(oldSelf.source.slot.name) &&
                    (!has(self.source.slot.name) || self.source.slot.name == oldSelf.source.slot.name)) ||
                    (has(oldSelf.nextSource) && has(self.source.slot.name) == has(oldSelf.nextSource.slot.name) &&
                    (!has(self.source.slot.name) || self.source.slot.name == oldSelf.nextSource.slot.name))
              properties:
                source:
                  description: The database to read.
                  type: object
                  required: [host, user]
                  x-kubernetes-validations: &sourceRules
                    - rule: has(self.database) || (has(self.engine) && self.engine == 'mysql')
                      message: database is required, unless the engine is mysql
                  properties: &sourceFields
                    engine:
                      description: The kind of server. mysql is for MySQL and MariaDB. Unset or postgres is for VastBase, openGauss and PostgreSQL.
                      type: string
                      enum: [postgres, mysql]
                    host:
                      description: A host name or IP address, without a port.
                      type: string
                      maxLength: 253
                      pattern: '^[a-zA-Z0-9:_][-a-zA-Z0-9.:_]*$'
                    port:
                      description: The port for SQL. If unset, it is 5432, or 3306 with the engine mysql.
                      type: integer
                      minimum: 1
                      maximum: 65535
                    replicationPort:
                      description: The port for replication, if it is not `port`. With enable_thread_pool on, it is the HA port.
                      type: integer
                      minimum: 1
                      maximum: 65535
                    standbys:
                      description: Other servers of the same cluster. Whichever is the primary is used.
                      type: array
                      maxItems: 16
                      items:
                        type: object
                        required: [host]
                        properties:
                          host:
                            description: A host name or IP address, without a port.
                            type: string
                            maxLength: 253
                            pattern: '^[a-zA-Z0-9:_][-a-zA-Z0-9.:_]*$'
                          port:
                            description: The port for SQL. If unset, it is 5432, or 3306 with the engine mysql.
                            type: integer
                            minimum: 1
                            maximum: 65535
                          replicationPort:
                            description: The port for replication, if it is not `port`. With enable_thread_pool on, it is the HA port.
                            type: integer
                            minimum: 1
                            maximum: 65535
                    database:
                      description: The database whose changes are read. It cannot change. It is required, except with the engine mysql, whose patterns name the databases.
                      type: string
                      minLength: 1
                      maxLength: 128
                    schemas:
                      description: By the database's name in the manifest and in messages, the schema or database that holds its tables on this server. A name that is not listed stays.
                      type: object
                      additionalProperties: {type: string, minLength: 1, maxLength: 128}
                    user:
                      description: A role with LOGIN and REPLICATION.
                      type: string
                      minLength: 1
                      maxLength: 128
                    password:
                      description: The role's password. A line end after it is ignored.
                      type: object
                      minProperties: 1
                      maxProperties: 1
                      properties:
                        secretKeyRef:
                          description: A key of a Secret in this namespace. Without a cluster, the file NAME/KEY under --secrets-dir.
                          type: object
                          required: [name, key]
                          properties:
                            name: {type: string, maxLength: 253, pattern: '^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$'}
                            key: {type: string, maxLength: 253, pattern: '^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$'}
                        env: {type: string, minLength: 1, maxLength: 253, description: An environment variable. The operator refuses it.}
                        file: {type: string, minLength: 1, maxLength: 4096, description: A file. The operator refuses it.}
                    encoding:
                      description: For a SQL_ASCII database, the character set that its text is in, such as GBK.
                      type: string
                      maxLength: 32
                      pattern: '^[-_a-zA-Z0-9]+$'
                    tls:
                      description: Encryption of the database connections.
                      type: object
                      default: {}
                      properties:
                        mode:
                          description: As libpq's sslmode. Only verify-full proves who the server is. If unset, it is verify-full with a ca, and prefer without one.
                          type: string
                          enum: [disable, allow, prefer, require, verify-ca, verify-full]
                        ca:
                          description: PEM certificates that the server's certificate must be signed by.
                          type: object
                          minProperties: 1
                          maxProperties: 1
                          properties:
                            secretKeyRef:
                              description: A key of a Secret in this namespace. Without a cluster, the file NAME/KEY under --secrets-dir.
                              type: object
                              required: [name, key]
                              properties:
                                name: {type: string, maxLength: 253, pattern: '^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$'}
                                key: {type: string, maxLength: 253, pattern: '^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$'}
                            env: {type: string, minLength: 1, maxLength: 253, description: An environment variable. The operator refuses it.}
                            file: {type: string, minLength: 1, maxLength: 4096, description: A file. The operator refuses it.}
                        cert:
                          description: A PEM client certificate; it needs `key`.
                          type: object
                          minProperties: 1
                          maxProperties: 1
                          properties:
                            secretKeyRef:
                              description: A key of a Secret in this namespace. Without a cluster, the file NAME/KEY under --secrets-dir.
                              type: object
                              required: [name, key]
                              properties:
                                name: {type: string, maxLength: 253, pattern: '^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$'}
                                key: {type: string, maxLength: 253, pattern: '^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$'}
                            env: {type: string, minLength: 1, maxLength: 253, description: An environment variable. The operator refuses it.}
                            file: {type: string, minLength: 1, maxLength: 4096, description: A file. The operator refuses it.}
                        key:
                          description: The unencrypted PEM key of `cert`.
                          type: object
                          minProperties: 1
                          maxProperties: 1
                          properties:
                            secretKeyRef:
                              description: A key of a Secret in this namespace. Without a cluster, the file NAME/KEY under --secrets-dir.
                              type: object
                              required: [name, key]
                              properties:
                                name: {type: string, maxLength: 253, pattern: '^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$'}
                                key: {type: string, maxLength: 253, pattern: '^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$'}
                            env: {type: string, minLength: 1, maxLength: 253, description: An environment variable. The operator refuses it.}
                            file: {type: string, minLength: 1, maxLength: 4096, description: A file. The operator refuses it.}
                    plugin:
                      description: The server's logical decoding plugin. It cannot change.
                      type: string
                      enum: [pgoutput, mppdb_decoding, wal2json]
                      default: pgoutput
                    parallelDecoders:
                      description: Has no effect. The server's parallel decoder loses rows, so it is never used.
                      type: integer
                      minimum: 2
                      maximum: 20
                    resyncAfterDdl:
                      description: Before openGauss 6.0, the server leaves out the rows that a transaction writes after DDL, so any DDL starts a resync of all tables. Set it to false only if no transaction does that. True if unset.
                      type: boolean
                    serverId:
                      description: With the engine mysql, the server id of the worker as a replica. Derived from the pipeline's name if unset.
                      type: integer
                      format: int64
                      minimum: 1
                      maximum: 4294967295
                    startAt:
                      description: With the engine mysql, where the first start begins. Give gtid, or file and position, or time. If unset, it begins at the end of the binlog.
                      type: object
                      minProperties: 1
                      maxProperties: 2
                      properties:
                        gtid:
                          description: The GTID set, or MariaDB's GTID position, of the transactions to leave out.
                          type: string
                          minLength: 1
                          maxLength: 65536
                        file:
                          description: A binlog file, such as binlog.000042.
                          type: string
                          minLength: 1
                          maxLength: 512
                        position:
                          description: A position in `file`. The stream begins with the first transaction that has rows at or after it.
                          type: integer
                          format: int64
                          minimum: 4
                        time:
                          description: The stream begins with the first transaction from this time on, such as 2026-03-01T16:00:00+08:00.
                          type: string
                          pattern: '^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?(Z|[-+][0-9]{2}:[0-9]{2})$'
                    publication:
                      description: The publication that lists the tables.
                      type: object
                      default: {}
                      properties:
                        name:
                          description: Derived from the cluster's, namespace's and pipeline's names if unset. It cannot change.
                          type: string
                          minLength: 1
                          maxLength: 63
                        manage:
                          description: If false it is a DBA's, and is checked but never changed or dropped.
                          type: boolean
                          default: true
                    slot:
                      description: The replication slot, which makes the server keep the changes not yet delivered.
                      type: object
                      default: {}
                      properties:
                        name:
                          description: Lower-case letters, digits and _. Derived like the publication's if unset. It cannot change.
                          type: string
                          maxLength: 63
                          pattern: '^[a-z0-9_]+$'
                        manage:
                          description: If false it is a DBA's, and is checked and read but never created or dropped.
                          type: boolean
                          default: true
                        deletionPolicy:
                          description: >-
                            What deleting the resource does. Retain keeps the slot, publication and checkpoint, so that a
                            new resource of the same name resumes; it needs no database, and the slot goes on holding WAL.
                          type: string
                          enum: [Delete, Retain]
                          default: Delete
                        onLoss:
                          description: >-
                            What happens at a gap, such as a dropped slot. Stop waits for a request. Resync makes a new
                            slot and sends what the topics lack. Continue goes on without the missing changes. If unset,
                            it is Resync where the slot or the publication is gone, and otherwise Stop.
                          type: string
                          enum: [Stop, Resync, Continue]
                        walWarning:
                          description: Warn when the slot holds more WAL than this size, such as 10Gi.
                          x-kubernetes-int-or-string: true
                          pattern: '^[0-9]{1,15}(Ki|Mi|Gi|Ti|k|M|G|T)?$'
                          default: 10Gi
                        walLimit:
                          description: A slot that holds more WAL than this size, such as 100Gi, is dropped, by the operator or by a worker that runs alone. That is a gap.
                          x-kubernetes-int-or-string: true
                          pattern: '^[0-9]{1,15}(Ki|Mi|Gi|Ti|k|M|G|T)?$'
                nextSource:
                  description: The database that a Handover moves the stream to. Afterwards, it can take the place of `source` as it is.
                  type: object
                  required: [host, user]
                  x-kubernetes-validations: *sourceRules
                  properties: *sourceFields
                tables:
                  description: The tables to stream.
                  type: object
                  required: [include]
                  properties:
                    include:
                      description: Patterns of the form schema.table, where * is any text. Case matters only inside double quotes.
                      type: array
                      minItems: 1
                      maxItems: 2000
                      items: {type: string, minLength: 1, maxLength: 300}
                    exclude:
                      description: Patterns of tables to leave out, although they match `include`.
                      type: array
                      maxItems: 2000
                      items: {type: string, minLength: 1, maxLength: 300}
                    onNew:
                      description: What happens to a matching table that is created later. Report leaves it out until `include` names it.
                      type: string
                      enum: [Include, Report]
                      default: Include
                    replicaIdentity:
                      description: >-
                        Messages need whole old rows, so REPLICA IDENTITY FULL. Check refuses other tables and prints the
                        ALTER statements, SetFull runs them, and KeyOnly accepts old rows that hold only the key.
                      type: string
                      enum: [Check, SetFull, KeyOnly]
                      default: Check
                    rules:
                      description: >-
                        How tables are presented. The first rule whose `match` fits a table is its only rule. Columns go by
                        their names in the source, and naming one that the table lacks stops the pipeline.
                      type: array
                      maxItems: 2000
                      items: &rule
                        type: object
                        required: [match]
                        properties:
                          match:
                            description: A pattern, as in `include`.
                            type: string
                            minLength: 1
                            maxLength: 300
                          where:
                            description: Only rows for which all of these hold are sent. An update that enters the filter is an insert, and one that leaves it is a delete.
                            type: array
                            minItems: 1
                            maxItems: 16
                            items: &condition
                              type: object
                              required: [column, operator]
                              properties:
                                column: {type: string, minLength: 1, maxLength: 128, description: The column's name in the source.}
                                operator:
                                  description: Values are compared by the column's type. Only IsNull holds for NULL.
                                  type: string
                                  enum: [In, NotIn, Gt, Lt, IsNull, NotNull]
                                values:
                                  description: One or more for In and NotIn, one for Gt and Lt, and none for the others.
                                  type: array
                                  maxItems: 10000
                                  items: {type: string, maxLength: 1024}
                          topic:
                            description: In place of kafka.topic, with the same fields.
                            type: string
                            maxLength: 249
                            pattern: '^([-._a-zA-Z0-9]|\{(namespace|pipeline|subscription|database|schema|table)\})+$'
                          key:
                            description: The columns of the records' key, in place of the primary key.
                            type: array
                            minItems: 1
                            maxItems: 32
                            items: {type: string, minLength: 1, maxLength: 128}
                          columns:
                            description: The only columns that are sent. They keep the table's order.
                            type: array
                            minItems: 1
                            maxItems: 1600
                            items: {type: string, minLength: 1, maxLength: 128}
                          dropColumns:
                            description: Columns that are not sent.
                            type: array
                            maxItems: 1600
                            items: {type: string, minLength: 1, maxLength: 128}
                          maskColumns:
                            description: By column, what is sent for a value. Redact sends ***, and Hash its HMAC-SHA256 under tables.maskKey.
                            type: object
                            additionalProperties: {type: string, enum: [Redact, Hash]}
                          operations:
                            description: The only operations that are sent. The rows of a copy count as Insert.
                            type: array
                            minItems: 1
                            maxItems: 4
                            items: {type: string, enum: [Insert, Update, Delete, Truncate]}
                          repair:
                            description: In place of snapshot.repair, for these tables.
                            type: array
                            maxItems: 3
                            items: {type: string, enum: [Insert, Update, Delete]}
                          rename:
                            description: The names that messages and topics use.
                            type: object
                            properties:
                              schema: {type: string, minLength: 1, maxLength: 128, description: The schema's name.}
                              table: {type: string, minLength: 1, maxLength: 128, description: The table's name.}
                              columns:
                                description: By column, its new name.
                                type: object
                                additionalProperties: {type: string, minLength: 1, maxLength: 128}
                    maskKey:
                      description: The secret of the Hash mask, of 16 bytes or more. Under another one, every hash is different.
                      type: object
                      minProperties: 1
                      maxProperties: 1
                      properties:
                        secretKeyRef:
                          description: A key of a Secret in this namespace. Without a cluster, the file NAME/KEY under --secrets-dir.
                          type: object
                          required: [name, key]
                          properties:
                            name: {type: string, maxLength: 253, pattern: '^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$'}
                            key: {type: string, maxLength: 253, pattern: '^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$'}
                        env: {type: string, minLength: 1, maxLength: 253, description: An environment variable. The operator refuses it.}
                        file: {type: string, minLength: 1, maxLength: 4096, description: A file. The operator refuses it.}
                snapshot:
                  description: Copying of the rows that were there before the stream.
                  type: object
                  default: {}
                  properties:
                    mode:
                      description: Initial copies each included table once. Never copies only tables that are created later.
                      type: string
                      enum: [Initial, Never]
                      default: Initial
                    maxRowsPerSecond:
                      description: The most rows that a copy or a resync sends in a second. Changes are not limited.
                      type: integer
                      minimum: 1
                      maximum: 1000000000
                    parallelism:
                      description: The readers that work at once, across tables and within one. Each has two connections. If unset, it is 2.
                      type: integer
                      minimum: 1
                      maximum: 16
                    repair:
                      description: >-
                        What the worker sends by itself after DDL has changed rows. If unset, all three. An archive leaves
                        out Delete. With an empty list, the table is only reported.
                      type: array
                      maxItems: 3
                      items: {type: string, enum: [Insert, Update, Delete]}
                kafka:
                  description: Where and how the changes are delivered.
                  type: object
                  required: [brokers]
                  properties:
                    brokers:
                      description: Bootstrap brokers, each as host:port. An item may hold several, with commas between them.
                      type: array
                      minItems: 1
                      maxItems: 64
                      items: {type: string, maxLength: 4096, pattern: '^([-a-zA-Z0-9._]+|\[[0-9a-fA-F:.]+\])(:[0-9]{1,5})?( *, *([-a-zA-Z0-9._]+|\[[0-9a-fA-F:.]+\])(:[0-9]{1,5})?)*$'}
                    tls:
                      description: If present, even empty, connections use TLS. Without `ca`, the system's certificates are trusted.
                      type: object
                      properties:
                        ca:
                          description: PEM certificates that the brokers' certificates must be signed by.
                          type: object
                          minProperties: 1
                          maxProperties: 1
                          properties:
                            secretKeyRef:
                              description: A key of a Secret in this namespace. Without a cluster, the file NAME/KEY under --secrets-dir.
                              type: object
                              required: [name, key]
                              properties:
                                name: {type: string, maxLength: 253, pattern: '^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$'}
                                key: {type: string, maxLength: 253, pattern: '^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$'}
                            env: {type: string, minLength: 1, maxLength: 253, description: An environment variable. The operator refuses it.}
                            file: {type: string, minLength: 1, maxLength: 4096, description: A file. The operator refuses it.}
                        cert:
                          description: A PEM client certificate; it needs `key`.
                          type: object
                          minProperties: 1
                          maxProperties: 1
                          properties:
                            secretKeyRef:
                              description: A key of a Secret in this namespace. Without a cluster, the file NAME/KEY under --secrets-dir.
                              type: object
                              required: [name, key]
                              properties:
                                name: {type: string, maxLength: 253, pattern: '^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$'}
                                key: {type: string, maxLength: 253, pattern: '^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$'}
                            env: {type: string, minLength: 1, maxLength: 253, description: An environment variable. The operator refuses it.}
                            file: {type: string, minLength: 1, maxLength: 4096, description: A file. The operator refuses it.}
                        key:
                          description: The unencrypted PEM key of `cert`.
                          type: object
                          minProperties: 1
                          maxProperties: 1
                          properties:
                            secretKeyRef:
                              description: A key of a Secret in this namespace. Without a cluster, the file NAME/KEY under --secrets-dir.
                              type: object
                              required: [name, key]
                              properties:
                                name: {type: string, maxLength: 253, pattern: '^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$'}
                                key: {type: string, maxLength: 253, pattern: '^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$'}
                            env: {type: string, minLength: 1, maxLength: 253, description: An environment variable. The operator refuses it.}
                            file: {type: string, minLength: 1, maxLength: 4096, description: A file. The operator refuses it.}
                    sasl:
                      description: The login to the brokers.
                      type: object
                      required: [mechanism]
                      x-kubernetes-validations:
                        - rule: has(self.user) == has(self.password) && has(self.user) != (self.mechanism in ['GSSAPI', 'OAUTHBEARER'])
                          message: PLAIN and SCRAM need user and password, and the other mechanisms take neither
                        - rule: has(self.kerberos) == (self.mechanism == 'GSSAPI') && has(self.oauth) == (self.mechanism == 'OAUTHBEARER')
                          message: GSSAPI needs kerberos and OAUTHBEARER needs oauth, and the other mechanisms take neither
                      properties:
                        mechanism:
                          description: The SASL mechanism. PLAIN and SCRAM need `user` and `password`, GSSAPI needs `kerberos`, and OAUTHBEARER needs `oauth`.
                          type: string
                          enum: [PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, GSSAPI, OAUTHBEARER]
                        user:
                          description: The user's name.
                          type: string
                          minLength: 1
                          maxLength: 256
                        password:
                          description: The user's password. A line end after it is ignored.
                          type: object
                          minProperties: 1
                          maxProperties: 1
                          properties: &loginSecret
                            secretKeyRef:
                              description: A key of a Secret in this namespace. Without a cluster, the file NAME/KEY under --secrets-dir.
                              type: object
                              required: [name, key]
                              properties:
                                name: {type: string, maxLength: 253, pattern: '^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$'}
                                key: {type: string, maxLength: 253, pattern: '^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$'}
                            env: {type: string, minLength: 1, maxLength: 253, description: An environment variable. The operator refuses it.}
                            file: {type: string, minLength: 1, maxLength: 4096, description: A file. The operator refuses it.}
                        kerberos:
                          description: The login with GSSAPI. The worker gets and renews its own tickets.
                          type: object
                          required: [principal, keytab]
                          properties:
                            principal:
                              description: The worker's principal, such as cdc@EXAMPLE.COM.
                              type: string
                              maxLength: 256
                              pattern: '^[-._$a-zA-Z0-9]+(/[-._a-zA-Z0-9]+)*(@[-._a-zA-Z0-9]+)?$'
                            serviceName:
                              description: The first part of the brokers' principals. If unset, kafka.
                              type: string
                              maxLength: 64
                              pattern: '^[-._a-zA-Z0-9]+$'
                            keytab:
                              description: The principal's keytab, as the binary file that it is.
                              type: object
                              minProperties: 1
                              maxProperties: 1
                              properties: *loginSecret
                            config:
                              description: A krb5.conf that names the realm's KDC. Includes, modules and plugins are refused. If unset, the machine's own, or else DNS.
                              type: object
                              minProperties: 1
                              maxProperties: 1
                              properties: *loginSecret
                        oauth:
                          description: The login with OAUTHBEARER. The worker gets and renews its own tokens, with the grant client_credentials.
                          type: object
                          required: [tokenUrl, clientId, clientSecret]
                          properties:
                            tokenUrl:
                              description: The token endpoint, such as https://login.example.com/oauth2/token. With http, the secret travels in the clear.
                              type: string
                              maxLength: 2048
                              pattern: '^https?://([-a-zA-Z0-9._]+|\[[0-9a-fA-F:.]+\])(:[0-9]{1,5})?(/([-a-zA-Z0-9._~/?=&:@+,]|%[0-9a-fA-F]{2})*)?$'
                            clientId:
                              description: The client's id.
                              type: string
                              minLength: 1
                              maxLength: 256
                            clientSecret:
                              description: The client's secret. A line end after it is ignored.
                              type: object
                              minProperties: 1
                              maxProperties: 1
                              properties: *loginSecret
                            scope:
                              description: The scopes to ask for, with spaces between them. If unset, the server's default.
                              type: string
                              maxLength: 1024
                            tls:
                              description: For an https endpoint. Without `ca`, the system's certificates are trusted.
                              type: object
                              properties:
                                ca:
                                  description: PEM certificates that the endpoint's certificate must be signed by.
                                  type: object
                                  minProperties: 1
                                  maxProperties: 1
                                  properties: *loginSecret
                    topic:
                      description: The name of each table's topic. It may hold {namespace}, {pipeline}, {subscription}, {database}, {schema} and {table}.
                      type: string
                      maxLength: 249
                      pattern: '^([-._a-zA-Z0-9]|\{(namespace|pipeline|subscription|database|schema|table)\})+$'
                      default: '{namespace}.{pipeline}.{schema}.{table}'
                    createTopics:
                      description: Whether missing topics are created.
                      type: boolean
                      default: true
                    partitions:
                      description: The partitions of a topic that is created.
                      type: integer
                      minimum: 1
                      maximum: 10000
                      default: 3
                    replicationFactor:
                      description: The replicas of a topic that is created. If unset, one for each broker up to three, or the brokers' default if that is higher.
                      type: integer
                      minimum: 1
                      maximum: 100
                    stateTopic:
                      description: The compacted topic where ExactlyOnce keeps its position. Derived if unset.
                      type: string
                      maxLength: 249
                      pattern: '^[-._a-zA-Z0-9]+$'
                    transactionalId:
                      description: The transactional id of ExactlyOnce, which no other producer may use. Derived if unset.
                      type: string
                      maxLength: 249
                      pattern: '^[-._a-zA-Z0-9]+$'
                    deadLetterTopic:
                      description: The topic for bad rows, when onBadRow is DeadLetter. Derived if unset.
                      type: string
                      maxLength: 249
                      pattern: '^[-._a-zA-Z0-9]+$'
                    schemaChangeTopic:
                      description: A topic that gets one record for each schema change, in Debezium's form. None if unset.
                      type: string
                      maxLength: 249
                      pattern: '^[-._a-zA-Z0-9]+$'
                    format:
                      description: The message format. It cannot change.
                      type: string
                      enum: [canal, debezium, wal2json]
                      default: canal
                      x-kubernetes-validations:
                        - {rule: self == oldSelf, message: format cannot change; create a new pipeline instead}
                    canal:
                      description: Options of the format canal. Those named as in canal.properties take Canal's own syntax.
                      type: object
                      properties: &canalFields
                        flatMessage: {type: boolean, default: true, description: 'If false, messages are Canal''s protobuf packets.'}
                        rowsPerMessage: {type: integer, minimum: 1, maximum: 10000, default: 1, description: The most rows in one message.}
                        truncate: {type: boolean, default: true, description: Whether TRUNCATE is sent.}
                        ddl: {type: boolean, description: 'Whether schema changes are sent as Canal''s DDL messages, in the tables'' topics. If unset, they are not.'}
                        nullKey: {type: boolean, default: false, description: 'Whether records have no key, as Canal''s have none.'}
                        partition: {type: integer, minimum: 0, maximum: 9999, description: The one partition that all records go to.}
                        partitionHash:
                          description: Canal's rules for the partition of a row, such as .*\..*:$pk$.
                          type: string
                          minLength: 1
                          maxLength: 65536
                        partitionsNum:
                          description: The number of partitions that partitionHash spreads over; kafka.partitions if unset.
                          type: integer
                          minimum: 1
                          maximum: 10000
                        dynamicTopicPartitionNum:
                          description: Canal's rules for that number by topic, such as orders:6,shop_.*:3.
                          type: string
                          minLength: 1
                          maxLength: 65536
                        databaseHash: {type: boolean, default: true, description: Whether the database's name is part of the hash.}
                        dynamicTopic:
                          description: Canal's rules for the topic of a table. A rule's own topic comes first, and kafka.topic last.
                          type: string
                          minLength: 1
                          maxLength: 65536
                        keepTopicDots: {type: boolean, default: false, description: 'Whether dynamicTopic keeps dots, as Canal 1.1.4 does.'}
                        database:
                          description: By schema, the name of the MySQL database that it stands for.
                          type: object
                          additionalProperties: {type: string, minLength: 1, maxLength: 128}
                        types:
                          description: The MySQL types of single columns, in place of the derived ones. The first that fits counts.
                          type: array
                          maxItems: 10000
                          items:
                            type: object
                            required: [match, column, mysqlType]
                            properties:
                              match: {type: string, minLength: 1, maxLength: 300, description: 'A pattern of tables, as in tables.include.'}
                              column: {type: string, minLength: 1, maxLength: 128, description: The column's name in messages.}
                              mysqlType: {type: string, minLength: 1, maxLength: 4096, description: 'The type as MySQL spells it, such as int(11).'}
                              sqlType: {type: integer, minimum: -10000, maximum: 10000, description: Its code in java.sql.Types; that of mysqlType if unset.}
                    debezium:
                      description: Options of the format debezium. The modes are those of Debezium's PostgreSQL connector.
                      type: object
                      properties: &debeziumFields
                        encoding:
                          description: How keys and values are written; Json if unset. Avro needs kafka.schemaRegistry, and acts as if `schemas` were true.
                          type: string
                          enum: [Json, Avro]
                        topicPrefix:
                          description: The name in source.name and in schema names; NAMESPACE.PIPELINE if unset. Topics follow kafka.topic.
                          type: string
                          maxLength: 200
                          pattern: '^[-._a-zA-Z0-9]+$'
                        schemas: {type: boolean, default: false, description: 'Whether values carry their schema, as with schemas.enable.'}
                        keySchemas: {type: boolean, description: 'Whether keys do; as `schemas` if unset.'}
                        tombstones: {type: boolean, default: true, description: Whether a record without a value follows each delete.}
                        truncate: {type: boolean, default: false, description: Whether TRUNCATE is sent.}
                        unavailableValuePlaceholder:
                          description: What stands for a large value that an update left alone and the source did not log.
                          type: string
                          minLength: 1
                          maxLength: 256
                          default: __debezium_unavailable_value
                        transactionMetadata: {type: boolean, default: false, description: 'Whether rows name their transaction, and BEGIN and END go to PREFIX.transaction.'}
                        decimalHandlingMode: {type: string, enum: [precise, double, string], description: 'The form of numeric and money. If unset, precise with schemas or Avro, and otherwise string.'}
                        bigintUnsignedHandlingMode: {type: string, enum: [long, precise], description: 'The form of MySQL''s bigint unsigned; long if unset. In Avro, a long ends below 2^63.'}
                        timePrecisionMode:
                          description: The form of dates and times.
                          type: string
                          enum: [adaptive, adaptive_time_microseconds, connect, isostring, microseconds, nanoseconds]
                          default: adaptive
                        binaryHandlingMode: {type: string, enum: [bytes, base64, base64-url-safe, hex], default: bytes, description: The form of bytea.}
                        intervalHandlingMode: {type: string, enum: [numeric, string], default: numeric, description: The form of intervals.}
                        includeUnknownDatatypes: {type: boolean, description: 'For columns of types that Debezium does not know, true sends their text as bytes, and false leaves them out. If unset, their text is sent as a string.'}
                    wal2json:
                      description: Options of the format wal2json, named after those of the plugin.
                      type: object
                      properties: &wal2jsonFields
                        formatVersion:
                          description: 2 is a record for each change. 1 is a record for each transaction, in one partition of one topic.
                          type: integer
                          minimum: 1
                          maximum: 2
                          default: 2
                        includeTransaction: {type: boolean, default: false, description: Whether version 2 has B and C records. They need one partition of one topic.}
                        includeXids: {type: boolean, default: false, description: Whether messages have the transaction's id.}
                        includeTimestamp: {type: boolean, default: false, description: Whether messages have the time of the commit.}
                        includeLsn: {type: boolean, default: false, description: Whether messages have lsn and nextlsn.}
                        includePk: {type: boolean, default: false, description: Whether messages name the key's columns.}
                        includeTypes: {type: boolean, default: true, description: Whether columns have their types' names.}
                        numericDataTypesAsString: {type: boolean, default: false, description: 'Whether numbers are strings. NaN and the infinities always are.'}
                    schemaRegistry:
                      description: The registry of the Avro schemas, for all subscriptions. It must speak Confluent's API.
                      type: object
                      required: [url]
                      properties:
                        url:
                          description: Its address, such as https://registry.example.com:8081. It may have a path, but no user or password.
                          type: string
                          maxLength: 2048
                          pattern: '^https?://([-a-zA-Z0-9._]+|\[[0-9a-fA-F:.]+\])(:[0-9]{1,5})?(/[-a-zA-Z0-9._~/]*)?$'
                        user:
                          description: The user of HTTP's basic authentication, or an API key; it needs `password`.
                          type: string
                          maxLength: 256
                          pattern: '^[^:]+$'
                        password:
                          description: The user's password. A line end after it is ignored.
                          type: object
                          minProperties: 1
                          maxProperties: 1
                          properties: &registrySecret
                            secretKeyRef:
                              description: A key of a Secret in this namespace. Without a cluster, the file NAME/KEY under --secrets-dir.
                              type: object
                              required: [name, key]
                              properties:
                                name: {type: string, maxLength: 253, pattern: '^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$'}
                                key: {type: string, maxLength: 253, pattern: '^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$'}
                            env: {type: string, minLength: 1, maxLength: 253, description: An environment variable. The operator refuses it.}
                            file: {type: string, minLength: 1, maxLength: 4096, description: A file. The operator refuses it.}
                        tls:
                          description: For an https address. Without `ca`, the system's certificates are trusted.
                          type: object
                          properties:
                            ca:
                              description: PEM certificates that the registry's certificate must be signed by.
                              type: object
                              minProperties: 1
                              maxProperties: 1
                              properties: *registrySecret
                            cert:
                              description: A PEM client certificate; it needs `key`.
                              type: object
                              minProperties: 1
                              maxProperties: 1
                              properties: *registrySecret
                            key:
                              description: The unencrypted PEM key of `cert`.
                              type: object
                              minProperties: 1
                              maxProperties: 1
                              properties: *registrySecret
                    delivery:
                      description: >-
                        With ExactlyOnce, a read_committed consumer sees each change once, in whole transactions.
                        AtLeastOnce needs no Kafka transactions, and may repeat changes after a failure.
                      type: string
                      enum: [ExactlyOnce, AtLeastOnce]
                      default: ExactlyOnce
                    compression:
                      description: The compression of record batches.
                      type: string
                      enum: [none, gzip, snappy, lz4, zstd]
                      default: lz4
                    maxMessageBytes:
                      description: The largest record, with its key and headers, before compression. Topics that are created take it. An older topic's lower limit also applies.
                      type: integer
                      minimum: 1024
                      maximum: 500000000
                      default: 1000000
                    properties:
                      description: Settings of librdkafka. Only these are allowed, since others can run code or break the guarantees.
                      type: object
                      properties:
                        batch.num.messages: {x-kubernetes-int-or-string: true, description: 'The most records in a batch.'}
                        batch.size: {x-kubernetes-int-or-string: true, description: 'The most bytes in a batch.'}
                        broker.address.family: {x-kubernetes-int-or-string: true, description: 'any, v4 or v6.'}
                        client.id: {x-kubernetes-int-or-string: true, description: 'The name that brokers know this client by.'}
                        compression.level: {x-kubernetes-int-or-string: true, description: 'The effort of the compression.'}
                        connections.max.idle.ms: {x-kubernetes-int-or-string: true, description: 'Idle connections are closed after this time.'}
                        linger.ms: {x-kubernetes-int-or-string: true, description: 'How long records wait to fill a batch.'}
                        metadata.max.age.ms: {x-kubernetes-int-or-string: true, description: 'How long metadata is trusted.'}
                        queue.buffering.max.kbytes: {x-kubernetes-int-or-string: true, description: 'Memory for records that await acknowledgement.'}
                        queue.buffering.max.messages: {x-kubernetes-int-or-string: true, description: 'The most records that await acknowledgement.'}
                        reconnect.backoff.max.ms: {x-kubernetes-int-or-string: true, description: 'The longest wait between connection attempts.'}
                        request.timeout.ms: {x-kubernetes-int-or-string: true, description: 'How long a broker waits for its replicas.'}
                        retry.backoff.ms: {x-kubernetes-int-or-string: true, description: 'The wait before a request is repeated.'}
                        socket.send.buffer.bytes: {x-kubernetes-int-or-string: true, description: 'The size of the socket''s send buffer.'}
                        socket.timeout.ms: {x-kubernetes-int-or-string: true, description: 'How long a request may take.'}
                        ssl.endpoint.identification.algorithm: {x-kubernetes-int-or-string: true, description: 'https checks the broker''s name; none does not.'}
                        transaction.timeout.ms: {x-kubernetes-int-or-string: true, description: 'How long one transaction may take to deliver; 600000 if unset.'}
                timeZone:
                  description: The zone in which messages show a timestamptz, such as Asia/Shanghai or +08:00.
                  type: string
                  minLength: 1
                  maxLength: 64
                  default: UTC
                onBadRow:
                  description: What happens to a row that fails a check or is too large. DeadLetter sends it to kafka.deadLetterTopic.
                  type: string
                  enum: [Stop, DeadLetter]
                  default: Stop
                defaultSubscription:
                  description: Whether the top level has topics of its own, as the subscription `default`. If unset, it has.
                  type: boolean
                subscriptions:
                  description: Further sets of topics from the same stream. Each can only narrow `tables`. A field that is unset is as at the top level, unless it says otherwise.
                  type: array
                  maxItems: 500
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name]
                    x-kubernetes-validations:
                      - message: format cannot change; add a subscription of another name instead
                        rule: >-
                          (has(self.kafka) && has(self.kafka.format)) == (has(oldSelf.kafka) && has(oldSelf.kafka.format)) &&
                          (!has(self.kafka) || !has(self.kafka.format) || self.kafka.format == oldSelf.kafka.format)
                    properties:
                      name:
                        description: Lower-case letters, digits and -. Under another name, it is a new subscription.
                        type: string
                        maxLength: 63
                        pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?$'
                      tables:
                        description: The tables, rows and columns that it gets, of those that the top level lets through.
                        type: object
                        properties:
                          include:
                            description: Patterns, as at the top level. If unset, all of the pipeline's tables.
                            type: array
                            minItems: 1
                            maxItems: 2000
                            items: {type: string, minLength: 1, maxLength: 300}
                          exclude:
                            description: Patterns of tables to leave out, although they match `include`.
                            type: array
                            maxItems: 2000
                            items: {type: string, minLength: 1, maxLength: 300}
                          rules:
                            description: As at the top level, whose rule for the table applies too. Of that rule, `key`, `rename` and `repair` can be replaced, and `topic` is not used.
                            type: array
                            maxItems: 2000
                            items: *rule
                      snapshot:
                        description: Its copies and repairs.
                        type: object
                        properties:
                          mode: {type: string, enum: [Initial, Never], description: As snapshot.mode.}
                          maxRowsPerSecond: {type: integer, minimum: 1, maximum: 1000000000, description: As snapshot.maxRowsPerSecond. A copy counts the rows that it reads.}
                          parallelism: {type: integer, minimum: 1, maximum: 16, description: The most readers that it uses. All subscriptions share those of snapshot.parallelism.}
                          repair:
                            description: As snapshot.repair.
                            type: array
                            maxItems: 3
                            items: {type: string, enum: [Insert, Update, Delete]}
                      kafka:
                        description: Its topics and messages. No two subscriptions share a topic.
                        type: object
                        properties:
                          topic:
                            description: As kafka.topic. If unset, it is {namespace}.{pipeline}.{subscription}.{schema}.{table}.
                            type: string
                            maxLength: 249
                            pattern: '^([-._a-zA-Z0-9]|\{(namespace|pipeline|subscription|database|schema|table)\})+$'
                          createTopics: {type: boolean, description: As kafka.createTopics.}
                          partitions: {type: integer, minimum: 1, maximum: 10000, description: As kafka.partitions.}
                          replicationFactor: {type: integer, minimum: 1, maximum: 100, description: As kafka.replicationFactor.}
                          deadLetterTopic:
                            description: The topic for its bad rows. If unset, it is {namespace}.{pipeline}.{subscription}.dead-letters.
                            type: string
                            maxLength: 249
                            pattern: '^[-._a-zA-Z0-9]+$'
                          schemaChangeTopic:
                            description: A topic for the schema changes of its tables. None if unset.
                            type: string
                            maxLength: 249
                            pattern: '^[-._a-zA-Z0-9]+$'
                          format: {type: string, enum: [canal, debezium, wal2json], description: As kafka.format. It cannot change.}
                          canal:
                            description: In place of all of kafka.canal. If unset, that applies without its dynamicTopic.
                            type: object
                            properties: *canalFields
                          debezium:
                            description: In place of all of kafka.debezium. Unless set here, topicPrefix is NAMESPACE.PIPELINE.SUBSCRIPTION.
                            type: object
                            properties: *debeziumFields
                          wal2json:
                            description: In place of all of kafka.wal2json.
                            type: object
                            properties: *wal2jsonFields
                      timeZone: {type: string, minLength: 1, maxLength: 64, description: As timeZone.}
                      onError:
                        description: What happens when it fails after it has started. Stop stalls the pipeline, so that no change is missed. Suspend sets it aside, and resyncs it when it works again.
                        type: string
                        enum: [Stop, Suspend]
                        default: Stop
                      paused:
                        description: Sets it aside while the others stream on. It is resynced afterwards.
                        type: boolean
                        default: false
                checkpoint:
                  description: The stored position.
                  type: object
                  default: {}
                  properties:
                    interval:
                      description: How often the position is stored and the slot is moved, such as 500ms, 10s or 1m.
                      type: string
                      pattern: '^[1-9][0-9]{0,5}(ms|s|m)$'
                      default: 10s
                request:
                  description: An action that runs once for each id.
                  type: object
                  required: [id, action]
                  properties:
                    id:
                      description: Any text. Change it to ask again.
                      type: string
                      minLength: 1
                      maxLength: 128
                    action:
                      description: >-
                        Snapshot sends every row again. Resync sends only what the topics lack, deletes included. Reset
                        accepts the source as it is now and starts a new generation. Each of these also accepts a gap.
                        Handover moves the stream to nextSource, once the source is read-only and drained.
                      type: string
                      enum: [Snapshot, Resync, Reset, Handover]
                    tables:
                      description: Patterns that narrow a Snapshot or a Resync to some of the pipeline's tables.
                      type: array
                      maxItems: 256
                      items: {type: string, maxLength: 300}
                    subscription:
                      description: The one subscription that a Snapshot or a Resync is for. If unset, it is for all.
                      type: string
                      minLength: 1
                      maxLength: 63
                    where:
                      description: Narrows a Snapshot to the rows for which all of these hold, as in a rule.
                      type: array
                      minItems: 1
                      maxItems: 16
                      items: *condition
                verify:
                  description: Regular comparisons of the topics with the tables. Only the operator runs them.
                  type: object
                  properties:
                    schedule:
                      description: When `vastcdc verify` runs, as a cron schedule in UTC, such as "30 3 * * *" or "@daily". Never if unset.
                      type: string
                      maxLength: 256
                paused:
                  description: Stops the worker. The slot goes on holding WAL.
                  type: boolean
                  default: false
                worker:
                  description: The worker and its pod.
                  type: object
                  default: {}
                  properties:
                    logLevel:
                      description: The least severe messages that are logged.
                      type: string
                      enum: [debug, info, warn, error]
                      default: info
                    spillLimit:
                      description: The most disk space that one transaction, copy of a keyless table or comparison may take, as a size such as 20Gi.
                      x-kubernetes-int-or-string: true
                      pattern: '^[0-9]{1,15}(Ki|Mi|Gi|Ti|k|M|G|T)?$'
                      default: 20Gi
                    resources:
                      description: The container's requests and limits.
                      type: object
                      properties:
                        requests:
                          description: Quantities by resource, such as cpu and memory.
                          type: object
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                            pattern: '^[0-9]+(\.[0-9]+)?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$'
                        limits:
                          description: Quantities by resource, such as cpu and memory.
                          type: object
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                            pattern: '^[0-9]+(\.[0-9]+)?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$'
                    nodeSelector:
                      description: The pod's node selector.
                      type: object
                      additionalProperties: {type: string}
                    tolerations:
                      description: The pod's tolerations.
                      type: array
                      items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                    affinity:
                      description: The pod's affinity.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    labels:
                      description: More labels for the pod.
                      type: object
                      additionalProperties: {type: string}
                    annotations:
                      description: More annotations for the pod.
                      type: object
                      additionalProperties: {type: string}
            status:
              description: What the operator and the worker have observed.
              type: object
              default: {}
              properties:
                observedGeneration:
                  description: The generation of the spec that the conditions describe.
                  type: integer
                  format: int64
                  default: -1
                conditions:
                  description: Ready, Reconciling, Stalled, WalWarning, TableWarning and InSync, with what is wrong and how to fix it.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status, reason, message, lastTransitionTime]
                    properties:
                      type: {type: string}
                      status: {type: string, enum: ["True", "False", Unknown]}
                      reason: {type: string}
                      message: {type: string}
                      lastTransitionTime: {type: string, format: date-time}
                      observedGeneration: {type: integer, format: int64}
                source:
                  description: The pipeline's objects in the database. No other pipeline may use them.
                  type: object
                  properties:
                    systemId: {type: string, description: The server's system identifier.}
                    slot: {type: string, description: The slot's name.}
                    publication: {type: string, description: The publication's name.}
                    clusterName: {type: string, description: The chart's clusterName when the names were derived.}
                    isNextSource: {type: boolean, description: 'True if they are in nextSource, after a Handover.'}
                    verifiedGeneration: {type: integer, format: int64, description: The last generation that passed the checks of Secrets and database.}
                    retainedWalBytes: {type: integer, format: int64, description: The WAL that the slot held when last measured.}
                    lastLoss:
                      description: The last time that the slot was dropped for passing walLimit.
                      type: object
                      properties:
                        reason: {type: string}
                        message: {type: string}
                        time: {type: string, format: date-time}
                verify:
                  description: The results of verify.schedule. A run that fails sets `error`, and leaves the last result in place.
                  type: object
                  properties:
                    schedule: {type: string, description: The schedule that nextTime comes from.}
                    nextTime: {type: string, format: date-time, description: When the next run is due. It stays until that run has ended. Absent while the pipeline is paused.}
                    time: {type: string, format: date-time, description: When the last run that had a result ended.}
                    agrees: {type: boolean, description: Whether the topics agreed with the tables.}
                    tableCount: {type: integer, format: int64, description: Tables that were compared.}
                    notComparedTableCount: {type: integer, format: int64, description: Tables that could not be compared.}
                    differingTableCount: {type: integer, format: int64, description: Tables that differ from their topics.}
                    differingTables:
                      description: The first 10 of those tables.
                      type: array
                      items: {type: string}
                    missingRows: {type: integer, format: int64, description: Rows that only the tables have.}
                    extraRows: {type: integer, format: int64, description: Rows that only the topics have.}
                    differingRows: {type: integer, format: int64, description: Rows whose values differ.}
                    error:
                      description: Why the last run had no result. Absent if it had one.
                      type: object
                      properties:
                        reason: {type: string}
                        message: {type: string}
                        time: {type: string, format: date-time}
                subscriptions:
                  description: The worker's last report of each subscription. Absent if the manifest lists none.
                  type: array
                  items:
                    type: object
                    properties:
                      name: {type: string, description: The subscription's name.}
                      state:
                        description: Copying has a copy or a resync under way. Suspended is set aside after an error, and Stalled holds up the pipeline.
                        type: string
                        enum: [Starting, Copying, Streaming, Paused, Suspended, Stalled]
                      tables: {type: integer, format: int64, description: The tables that it gets.}
                      tablesLeft: {type: integer, format: int64, description: Tables whose copy or resync is not finished.}
                      divergedTableCount: {type: integer, format: int64, description: Tables whose topics are known to differ from them.}
                      rows: {type: integer, format: int64, description: Changes sent since the worker started.}
                      deadLetters: {type: integer, format: int64, description: Bad rows set aside since the worker started.}
                      error:
                        description: Why it is suspended or stalled.
                        type: object
                        properties:
                          reason: {type: string}
                          message: {type: string}
                          time: {type: string, format: date-time}
                worker:
                  description: The worker's last report.
                  type: object
                  properties:
                    state:
                      description: Retrying waits for a fault to pass; Stalled needs a person.
                      type: string
                      enum: [Starting, Streaming, Retrying, Stalled, Stopped]
                    revision: {type: string, description: A hash of the manifest that the worker runs.}
                    reportedAt: {type: string, format: date-time, description: The time of this report.}
                    position: {type: string, description: The LSN or binlog position up to which Kafka has everything and the checkpoint says so.}
                    lagBytes: {type: integer, format: int64, description: WAL written and not yet delivered.}
                    lagSeconds: {type: integer, format: int64, description: The age of the oldest commit read and not yet delivered.}
                    transactions: {type: integer, format: int64, description: Transactions sent since the worker started.}
                    rows: {type: integer, format: int64, description: Changes sent since the worker started.}
                    deadLetters: {type: integer, format: int64, description: Bad rows set aside since the worker started.}
                    failures:
                      description: Failed checks and other errors since the worker started, by reason.
                      type: object
                      additionalProperties: {type: integer, format: int64}
                    tableWarnings:
                      description: Matching tables that are left out or need attention, and why. At most 20 are listed.
                      type: array
                      items: {type: string}
                    snapshot:
                      description: The copy or resync that is under way, if any.
                      type: object
                      properties:
                        table: {type: string, description: The table that was read last.}
                        tablesLeft: {type: integer, format: int64, description: Tables that are not finished.}
                        rows: {type: integer, format: int64, description: Rows read so far.}
                        estimatedRows: {type: integer, format: int64, description: Rows in all by the server's statistics.}
                        secondsLeft: {type: integer, format: int64, description: The time that the rest should take.}
                    requestId: {type: string, description: The id of the last request that was carried out.}
                    lastError:
                      description: The most recent error, which has passed if the state is Streaming.
                      type: object
                      properties:
                        reason: {type: string}
                        message: {type: string}
                        time: {type: string, format: date-time}
                    divergedTableCount:
                      description: The tables whose topics are known to differ from them. Absent until the worker has compared the catalog with its checkpoint.
                      type: integer
                    divergedTables:
                      description: The first 20 of those tables, the ones that need a person first.
                      type: array
                      items:
                        type: object
                        properties:
                          table: {type: string, description: The schema and the name.}
                          subscription: {type: string, description: The subscription whose topic differs. Absent for `default`.}
                          reason: {type: string, description: 'NotRepaired, NotStreamed, Repairing or Copying.'}
                          message: {type: string, description: The cause.}
                    lastRepair:
                      description: The most recent resync that this worker has finished. The reason is TableRepaired, RowsUnknown or ResyncIncomplete.
                      type: object
                      properties:
                        reason: {type: string}
                        message: {type: string}
                        time: {type: string, format: date-time}
                    lastColumnChange:
                      description: The most recent change of a table's columns that this worker has seen.
                      type: object
                      properties:
                        reason: {type: string}
                        message: {type: string}
                        time: {type: string, format: date-time}
                    lastGap:
                      description: The most recent gap in the stream.
                      type: object
                      properties:
                        reason: {type: string}
                        message: {type: string}
                        time: {type: string, format: date-time}
