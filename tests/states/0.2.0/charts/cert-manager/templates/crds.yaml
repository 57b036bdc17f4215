# Stand-ins for the kinds that the typed resources need.
{{- range list (list "Certificate" "cert-manager.io" "v1") (list "NamespacedControllerResource" "customize.core.cnrm.cloud.google.com" "v1beta1") }}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: {{ index . 0 | lower }}s.{{ index . 1 }}
spec:
  group: {{ index . 1 }}
  scope: Namespaced
  names:
    kind: {{ index . 0 }}
    plural: {{ index . 0 | lower }}s
  versions:
    - name: {{ index . 2 }}
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
{{- end }}
