{{- if .Values.controller.enabled -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "holdfast.controllerMetadata" . | nindent 2 }}
spec:
  replicas: 1
  selector:
    matchLabels:
      {{- include "holdfast.controllerSelector" . | nindent 6 }}
  template:
    metadata:
      {{- include "holdfast.podMetadata" (dict "root" . "component" "controller") | nindent 6 }}
    spec:
      serviceAccountName: {{ include "holdfast.controllerName" . }}
      {{- include "holdfast.podSettings" . | nindent 6 }}
      containers:
        - name: controller
          args:
            - controller
            - --namespace={{ .Release.Namespace }}
            - --metrics-listen=$(POD_IP):8080
            - --config=/etc/holdfast/config/config.yaml
            - --log-level={{ .Values.logLevel }}
            - --state-name={{ include "holdfast.name" . }}
            - --exclude-namespace={{ .Release.Namespace }}
            {{- if .Values.webhooks.tolerationOptIn }}
            - --toleration-opt-in
            {{- end }}
            {{- if include "holdfast.selfManaged" . }}
            - --ca-secret={{ include "holdfast.caSecret" . }}
            - --tls-secret={{ include "holdfast.tlsSecret" . }}
            - --webhook-configuration={{ include "holdfast.name" . }}
            - --host={{ include "holdfast.host" . }}
            - --ca-lifetime={{ .Values.certificates.caLifetime }}
            - --tls-lifetime={{ .Values.certificates.tlsLifetime }}
            - --certificate-check-interval={{ .Values.certificates.checkInterval }}
            - --propagation-wait={{ .Values.certificates.propagationWait }}
            {{- end }}
          ports:
            - {name: metrics, containerPort: 8080}
          {{- include "holdfast.containerSettings" . | nindent 10 }}
          resources: {{ .Values.controller.resources | default dict | toJson }}
          volumeMounts:
            - {name: config, mountPath: /etc/holdfast/config, readOnly: true}
      volumes:
        - name: config
          configMap:
            name: {{ include "holdfast.name" . }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "holdfast.controllerMetadata" . | nindent 2 }}
spec:
  selector:
    {{- include "holdfast.controllerSelector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
{{- end }}
