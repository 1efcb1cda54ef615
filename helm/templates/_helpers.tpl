{{/* Of the Deployment, the service account, the Lease and the Role. */}}
{{- define "vastcdc.name" -}}
{{ .Release.Name }}-operator
{{- end }}

{{/* Of what lies outside the release's namespace, where release names can repeat. */}}
{{- define "vastcdc.clusterWideName" -}}
vastcdc:{{ .Release.Namespace }}:{{ .Release.Name }}
{{- end }}

{{- define "vastcdc.selector" -}}
app.kubernetes.io/name: vastcdc
app.kubernetes.io/component: operator
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "vastcdc.labels" -}}
{{ include "vastcdc.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Takes the fields of `image`, and `appVersion`. */}}
{{- define "vastcdc.imageName" -}}
{{ with .registry }}{{ . }}/{{ end }}{{ .repository }}
{{- if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default .appVersion }}{{ end }}
{{- end }}

{{- define "vastcdc.operatorImage" -}}
{{ include "vastcdc.imageName" (set (deepCopy .Values.image) "appVersion" .Chart.AppVersion) }}
{{- end }}

{{/* The operator's digest would win over a tag or repository of the workers' own. */}}
{{- define "vastcdc.workerImage" -}}
{{- $own := .Values.worker.image }}
{{- $image := set (deepCopy .Values.image) "appVersion" .Chart.AppVersion }}
{{- if or $own.tag $own.repository }}{{ $_ := unset $image "digest" }}{{ end }}
{{- include "vastcdc.imageName" (mergeOverwrite $image $own) }}
{{- end }}

{{- define "vastcdc.subjects" -}}
subjects:
  - kind: ServiceAccount
    name: {{ include "vastcdc.name" . }}
    namespace: {{ .Release.Namespace | quote }}
{{- end }}

{{/* What the operator needs in a namespace that it serves. A server-side apply is a patch. */}}
{{- define "vastcdc.pipelineRules" -}}
- apiGroups: [vastcdc.io]
  resources: [cdcpipelines]
  verbs: [get, list, watch, patch]
- apiGroups: [vastcdc.io]
  resources: [cdcpipelines/status]
  verbs: [patch]
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, create, patch, delete]
- apiGroups: [""]
  resources: [configmaps]
  verbs: [get, list, watch, create, update, delete]
- apiGroups: [""]
  resources: [serviceaccounts]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [roles, rolebindings]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [apps]
  resources: [deployments]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [batch]
  resources: [cronjobs]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
{{- end }}

{{/*
Takes the root context, and the API version, kind and name of a cluster-wide object. Empty if that
exists and is not this release's, since Helm would refuse it.
*/}}
{{- define "vastcdc.mayOwn" -}}
{{- $release := (first .).Release }}
{{- $found := lookup (index . 1) (index . 2) "" (index . 3) }}
{{- $name := dig "metadata" "annotations" "meta.helm.sh/release-name" "" $found }}
{{- $namespace := dig "metadata" "annotations" "meta.helm.sh/release-namespace" "" $found }}
{{- if or (not $found) (and (eq $name $release.Name) (eq $namespace $release.Namespace)) }}true{{ end }}
{{- end }}

{{/* Takes a field's path and schema. The paths below it that can name a Secret, each after a space. */}}
{{- define "vastcdc.secretFields" -}}
{{- $path := first . }}
{{- $schema := last . }}
{{- range $name, $field := $schema.properties }}
{{- if eq $name "secretKeyRef" }} {{ $path }}
{{- else }}{{ include "vastcdc.secretFields" (list (printf "%s.%s" $path $name) $field) }}
{{- end }}
{{- end }}
{{- if and (hasKey $schema "items") (include "vastcdc.secretFields" (list $path $schema.items)) }}
{{- fail (printf "the admission policy cannot check the Secrets in the list %s" $path) }}
{{- end }}
{{- end }}
