{{/* What the server's and the controller's pods share. */}}

{{/* Takes root, component and checksums, which name what the process reads only at start-up. */}}
{{- define "holdfast.podMetadata" -}}
{{- $selector := include (printf "holdfast.%sSelector" .component) .root | fromYaml -}}
{{- $checksums := merge (dict "checksum/config" (include "holdfast.config" .root | sha256sum)) (.checksums | default dict) -}}
labels:
  {{- merge $selector (.root.Values.podLabels | default dict) | toYaml | nindent 2 }}
annotations:
  {{- merge $checksums (.root.Values.podAnnotations | default dict) | toYaml | nindent 2 }}
{{- end -}}

{{- define "holdfast.podSettings" -}}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
{{- range $key := list "priorityClassName" "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
{{- with get $.Values $key }}
{{ dict $key . | toYaml }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "holdfast.containerSettings" -}}
{{- $image := .Values.image -}}
{{- $version := ternary (printf ":%s" ($image.tag | default .Chart.AppVersion)) (printf "@%s" $image.digest) (empty $image.digest) -}}
image: {{ print (required "image.repository is required" $image.repository) $version | quote }}
imagePullPolicy: {{ $image.pullPolicy }}
env:
  - name: POD_IP
    valueFrom: {fieldRef: {fieldPath: status.podIP}}
  # Each thread would otherwise hoard up to 230 KiB of freed blocks, and too few of the small ones.
  - name: GLIBC_TUNABLES
    value: glibc.malloc.tcache_max=104:glibc.malloc.tcache_count=48
readinessProbe:
  httpGet: {path: /readyz, port: metrics}
  periodSeconds: 5
  timeoutSeconds: 3
livenessProbe:
  httpGet: {path: /healthz, port: metrics}
  timeoutSeconds: 5
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end -}}
