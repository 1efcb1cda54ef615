# Compares the pipeline `shop` with its tables each night. A failed Job means that they differ, and
# its log says where. With the operator, verify.schedule does the same and needs none of this.
# It needs the manifest as a file, saved again after each edit of the spec:
#
#   kubectl get cdc shop -o yaml | kubectl create configmap shop-verify --from-file=pipeline.yaml=/dev/stdin
apiVersion: v1
kind: ServiceAccount
metadata:
  name: shop-verify
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: shop-verify
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [shop-cdc-checkpoint]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: shop-verify
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: shop-verify}
subjects:
  - {kind: ServiceAccount, name: shop-verify}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: shop-verify
spec:
  schedule: "30 3 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          serviceAccountName: shop-verify
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: verify
              image: localhost/vastcdc:dev
              command: [vastcdc, verify]
              args:
                - -f
                - /etc/vastcdc/manifest/pipeline.yaml
                - --secrets-dir=/etc/vastcdc/secrets
                - --checkpoint-configmap=shop-cdc-checkpoint
              resources:
                requests: {cpu: 100m, memory: 256Mi}
                limits: {memory: 512Mi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: manifest, mountPath: /etc/vastcdc/manifest, readOnly: true}
                # One for each Secret that the pipeline names.
                - {name: password, mountPath: /etc/vastcdc/secrets/shop-db, readOnly: true}
                - {name: tmp, mountPath: /tmp}
          volumes:
            - {name: manifest, configMap: {name: shop-verify}}
            - {name: password, secret: {secretName: shop-db}}
            - {name: tmp, emptyDir: {}}
