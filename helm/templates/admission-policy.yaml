{{- /* Like the CRD, whose fields it covers, it is one for the cluster and belongs to one release. */}}
{{- $api := "admissionregistration.k8s.io/v1" }}
{{- $name := "secrets.vastcdc.io" }}
{{- /* After an upgrade with --reuse-values, the value can be missing. */}}
{{- $wanted := and .Values.crds.install (dig "install" true (.Values.admissionPolicy | default dict)) }}
{{- if and $wanted (semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version) }}
{{- $crd := .Files.Get "crd.yaml" | fromYaml }}
{{- $ownsCrd := include "vastcdc.mayOwn" (list . $crd.apiVersion $crd.kind $crd.metadata.name) }}
{{- if and $ownsCrd (include "vastcdc.mayOwn" (list . $api "ValidatingAdmissionPolicy" $name)) }}
{{- $spec := (first $crd.spec.versions).schema.openAPIV3Schema.properties.spec }}
apiVersion: {{ $api }}
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  {{- if .Values.crds.keep }}
  annotations: {helm.sh/resource-policy: keep}
  {{- end }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [vastcdc.io]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [cdcpipelines]
  matchConditions:
    # Pausing and requests send no Secret anywhere new.
    - name: changes-more-than-paused-and-request
      expression: >-
        oldObject == null ||
        [[dyn(object).spec, dyn(oldObject).spec], [dyn(oldObject).spec, dyn(object).spec]].exists(pair,
          pair[0].exists(field, !(field in ['paused', 'request']) &&
            !(field in pair[1] && pair[0][field] == pair[1][field])))
  # One for each field, since an expression may ask the authorizer only twice.
  validations:
    {{- range include "vastcdc.secretFields" (list "spec" $spec) | trim | splitList " " }}
    {{- $secret := printf "dyn(object).?%s.?secretKeyRef.?name" (replace "." ".?" .) }}
    - expression: >-
        !{{ $secret }}.hasValue() ||
        authorizer.group('').resource('secrets').namespace(request.namespace)
        .name({{ $secret }}.value()).check('get').allowed()
      messageExpression: >-
        '{{ . }} names the Secret ' + string({{ $secret }}.value()) +
        ', which you may not read. Ask for the right to get it, or let someone who has that right apply the pipeline.'
      reason: Forbidden
    {{- end }}
---
apiVersion: {{ $api }}
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  {{- if .Values.crds.keep }}
  annotations: {helm.sh/resource-policy: keep}
  {{- end }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
{{- end }}
{{- end }}
