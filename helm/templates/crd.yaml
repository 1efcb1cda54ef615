{{- if .Values.crds.install }}
{{- $crd := .Files.Get "crd.yaml" | fromYaml }}
{{- if include "vastcdc.mayOwn" (list . $crd.apiVersion $crd.kind $crd.metadata.name) }}
{{- if .Values.crds.keep }}
{{- $_ := set $crd.metadata "annotations" (dict "helm.sh/resource-policy" "keep") }}
{{- end }}
{{ toYaml $crd }}
{{- end }}
{{- end }}
