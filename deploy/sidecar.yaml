# The worker beside its database, in one pod, with no operator and no CRD. It makes its own
# publication and slot, and keeps its position in a ConfigMap.
#
# Nothing watches the slot while the pod's worker is down, and nothing drops it: run `vastcdc drop`
# when you remove the worker. The worker reads its manifest once, so restart it after an edit.
apiVersion: v1
kind: Secret
metadata:
  name: shop-db
stringData:
  password: change-me
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: shop-pipeline
data:
  pipeline.yaml: |
    apiVersion: vastcdc.io/v1
    kind: CdcPipeline
    metadata:
      name: shop
      namespace: default   # Where the pod runs: the checkpoint is looked for there.
    spec:
      source:
        host: 127.0.0.1
        database: shop
        user: postgres
        password: {secretKeyRef: {name: shop-db, key: password}}
      tables:
        include: [public.*]
      kafka:
        brokers: [kafka.example.internal:9092]
---
# Made here, so that the worker needs no right to create ConfigMaps. Applying this file again
# leaves what the worker has stored.
apiVersion: v1
kind: ConfigMap
metadata:
  name: shop-checkpoint
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: shop-db
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: shop-checkpoint
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [shop-checkpoint]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: shop-checkpoint
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: shop-checkpoint}
subjects:
  - {kind: ServiceAccount, name: shop-db}
---
apiVersion: v1
kind: Service
metadata:
  name: shop-db
spec:
  # A worker that is not streaming makes the pod unready, and must not cut the application off.
  publishNotReadyAddresses: true
  selector: {app: shop-db}
  ports:
    - {name: sql, port: 5432}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: shop-db
spec:
  serviceName: shop-db
  # Otherwise an unready worker would hold up the update that fixes it.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: shop-db}
  template:
    metadata:
      labels: {app: shop-db}
    spec:
      serviceAccountName: shop-db
      securityContext:
        runAsNonRoot: true
        fsGroup: 999
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        # Put your VastBase or openGauss container here. It needs wal_level = logical.
        - name: database
          image: postgres:17
          args: [-c, wal_level=logical]
          env:
            - {name: POSTGRES_DB, value: shop}
            - {name: PGDATA, value: /data/postgres}
            - name: POSTGRES_PASSWORD
              valueFrom: {secretKeyRef: {name: shop-db, key: password}}
          securityContext:
            runAsUser: 999
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
        - name: worker
          image: localhost/vastcdc:dev
          command: [vastcdc, run]
          args:
            - -f
            - /etc/vastcdc/manifest/pipeline.yaml
            - --secrets-dir=/etc/vastcdc/secrets
            - --checkpoint-configmap=shop-checkpoint
            - --metrics-address=:9464
          ports:
            - {name: metrics, containerPort: 9464}
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 20
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 2
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: manifest, mountPath: /etc/vastcdc/manifest, readOnly: true}
            - {name: password, mountPath: /etc/vastcdc/secrets/shop-db, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: manifest, configMap: {name: shop-pipeline}}
        - {name: password, secret: {secretName: shop-db}}
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
