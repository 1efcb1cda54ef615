{{- if .Values.crds.install }}
{{- $crd := .Files.Get "crd.yaml" | fromYaml }}
{{- /* Helm refuses an object that is not this release's, so a CRD that is already there is left out. */}}
{{- $found := lookup $crd.apiVersion $crd.kind "" $crd.metadata.name }}
{{- $release := dig "metadata" "annotations" "meta.helm.sh/release-name" "" $found }}
{{- $namespace := dig "metadata" "annotations" "meta.helm.sh/release-namespace" "" $found }}
{{- if or (not $found) (and (eq $release .Release.Name) (eq $namespace .Release.Namespace)) }}
{{- if .Values.crds.keep }}
{{- $_ := set $crd.metadata "annotations" (dict "helm.sh/resource-policy" "keep") }}
{{- end }}
{{ toYaml $crd }}
{{- end }}
{{- end }}
