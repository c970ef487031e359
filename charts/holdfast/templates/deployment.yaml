{{- $name := include "holdfast.name" . -}}
{{- $selfManaged := include "holdfast.selfManaged" . -}}
{{- $selector := include "holdfast.serverSelector" . | fromYaml -}}
{{- $checksums := dict -}}
{{- with .Values.tls.clientCA }}{{ $_ := set $checksums "checksum/client-ca" (sha256sum .) }}{{ end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "holdfast.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicaCount }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- toYaml $selector | nindent 6 }}
  template:
    metadata:
      {{- include "holdfast.podMetadata" (dict "root" . "component" "server" "checksums" $checksums) | nindent 6 }}
    spec:
      serviceAccountName: {{ $name }}
      terminationGracePeriodSeconds: {{ trimSuffix "s" .Values.shutdownDelay | atoi | add 25 }}
      {{- include "holdfast.podSettings" . | nindent 6 }}
      {{- with .Values.topologySpreadConstraints }}
      topologySpreadConstraints:
        {{- range . }}
        - {{ merge (deepCopy .) (ternary dict (dict "labelSelector" (dict "matchLabels" $selector)) (hasKey . "labelSelector")) | toJson }}
        {{- end }}
      {{- end }}
      containers:
        - name: holdfast
          args:
            - serve
            - --listen=$(POD_IP):8443
            - --metrics-listen=$(POD_IP):8080
            - --config=/etc/holdfast/config/config.yaml
            - --shutdown-delay={{ .Values.shutdownDelay }}
            - --log-level={{ .Values.logLevel }}
            {{- if $selfManaged }}
            - --tls-secret={{ .Release.Namespace }}/{{ include "holdfast.tlsSecret" . }}
            {{- else }}
            - --tls-cert=/etc/holdfast/tls/tls.crt
            - --tls-key=/etc/holdfast/tls/tls.key
            {{- end }}
            {{- with .Values.tls.priority }}
            - {{ print "--tls-priority=" . | replace "$" "$$" | quote }}
            {{- end }}
            {{- if .Values.tls.clientCA }}
            - --client-ca=/etc/holdfast/config/client-ca.crt
            {{- end }}
            {{- if .Values.controller.enabled }}
            - --controller-user={{ include "holdfast.controllerUser" . }}
            {{- end }}
          ports:
            - {name: https, containerPort: 8443}
            - {name: metrics, containerPort: 8080}
          {{- include "holdfast.containerSettings" . | nindent 10 }}
          resources: {{ .Values.resources | default dict | toJson }}
          volumeMounts:
            - {name: config, mountPath: /etc/holdfast/config, readOnly: true}
            {{- if not $selfManaged }}
            - {name: tls, mountPath: /etc/holdfast/tls, readOnly: true}
            {{- end }}
      volumes:
        - name: config
          configMap:
            name: {{ $name }}
        {{- if not $selfManaged }}
        - name: tls
          secret:
            secretName: {{ include "holdfast.tlsSecret" . | quote }}
        {{- end }}
