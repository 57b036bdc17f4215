apiVersion: v1
kind: ConfigMap
metadata:
  name: page
data:
  greeting: {{ .Values.greeting | quote }}
