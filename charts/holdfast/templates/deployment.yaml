{{- $name := include "holdfast.name" . -}}
{{- $image := .Values.image -}}
{{- $repository := required "image.repository is required: no Holdfast image is published, so name the one that you pushed" $image.repository -}}
{{- $version := ternary (printf ":%s" ($image.tag | default .Chart.AppVersion)) (printf "@%s" $image.digest) (empty $image.digest) -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "holdfast.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicaCount }}
  selector:
    matchLabels:
      {{- include "holdfast.serverSelector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "holdfast.serverSelector" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      annotations:
        # The server reads these at start-up, so a change must replace the pods.
        checksum/config: {{ include "holdfast.config" . | sha256sum | quote }}
        checksum/ca: {{ include "holdfast.caBundle" . | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ trimSuffix "s" .Values.shutdownDelay | atoi | add 25 }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: holdfast
          image: {{ print $repository $version | quote }}
          imagePullPolicy: {{ $image.pullPolicy }}
          args:
            - serve
            - --listen=$(POD_IP):8443
            - --metrics-listen=$(POD_IP):8080
            - --tls-cert=/etc/holdfast/tls/tls.crt
            - --tls-key=/etc/holdfast/tls/tls.key
            - --config=/etc/holdfast/config/config.yaml
            - --shutdown-delay={{ .Values.shutdownDelay }}
          env:
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
          ports:
            - {name: https, containerPort: 8443}
            - {name: metrics, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          {{- with .Values.resources }}
          resources:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          volumeMounts:
            - {name: config, mountPath: /etc/holdfast/config, readOnly: true}
            - {name: tls, mountPath: /etc/holdfast/tls, readOnly: true}
      volumes:
        - name: config
          configMap:
            name: {{ $name }}
        - name: tls
          secret:
            secretName: {{ required (printf "certificates.secretName is required: a TLS Secret for %s.%s.svc" $name .Release.Namespace) .Values.certificates.secretName | quote }}
      {{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $key }}
      {{ $key }}:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
