{{- $name := include "vastcdc.name" . }}
{{- $wideName := include "vastcdc.clusterWideName" . }}
{{- $served := .Values.watchNamespaces | default (list .Release.Namespace) }}
{{- $others := without $served .Release.Namespace }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "vastcdc.labels" . | nindent 4 }}
{{- if .Values.rbac.create }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "vastcdc.labels" . | nindent 4 }}
rules:
  # A create cannot be limited by name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ $name }}]
    verbs: [get, update]
  # To learn, when it is stopped, whether its whole namespace is going.
  - apiGroups: [""]
    resources: [namespaces]
    resourceNames: [{{ .Release.Namespace | quote }}]
    verbs: [get]
  {{- if has .Release.Namespace $served }}
  {{- include "vastcdc.pipelineRules" . | nindent 2 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "vastcdc.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
{{ include "vastcdc.subjects" . }}
{{- if $others }}
---
# It grants nothing until it is bound. A Role would vanish with a namespace that is being deleted,
# and the operator could then not clean up there.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $wideName | quote }}
  labels: {{- include "vastcdc.labels" . | nindent 4 }}
rules: {{- include "vastcdc.pipelineRules" . | nindent 2 }}
{{- end }}
{{- range $others }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if eq . "*" }}ClusterRoleBinding{{ else }}RoleBinding{{ end }}
metadata:
  name: {{ $wideName | quote }}
  {{- if ne . "*" }}
  namespace: {{ . | quote }}
  {{- end }}
  labels: {{- include "vastcdc.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $wideName | quote }}}
{{ include "vastcdc.subjects" $ }}
{{- end }}
{{- end }}
