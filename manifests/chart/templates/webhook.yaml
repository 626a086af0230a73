{{- $certManager := eq .Values.certificates.source "cert-manager" }}
{{- $clientCA := .Values.certificates.clientCAConfigMap }}
{{- include "grantkeeper.workload" (list $ "webhook") }}
      {{- if .Values.webhook.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      containers:
        - name: webhook
          {{- include "grantkeeper.container" (list $ "webhook") | nindent 10 }}
            {{- if .Values.families.irsa }}
            {{- with .Values.irsa.pods.defaultRegion }}
            - --aws-default-region={{ . }}
            {{- end }}
            {{- if .Values.irsa.pods.stsRegionalEndpoints }}
            - --sts-regional-endpoints
            {{- end }}
            {{- end }}
            {{- if get .Values.families "kube-bind" }}
            - {{ printf "--provider-name=%s" .Values.kubeBind.providerName | quote }}
            {{- end }}
            {{- if $certManager }}
            - --cert-dir=/etc/grantkeeper/tls
            {{- end }}
            {{- if $clientCA }}
            - --client-ca-file=/etc/grantkeeper/client-ca/ca.crt
            {{- end }}
            {{- with .Values.webhook.extraArgs }}{{ toYaml . | nindent 12 }}{{ end }}
          env:
            - {name: GRANTKEEPER_BIND_ADDRESS, value: "::"}
            - {name: GRANTKEEPER_PORT, value: {{ .Values.webhook.port | quote }}}
            - {name: GRANTKEEPER_METRICS_PORT, value: {{ .Values.webhook.metricsPort | quote }}}
            {{- with .Values.webhook.extraEnv }}{{ toYaml . | nindent 12 }}{{ end }}
          ports:
            - {name: https, containerPort: {{ .Values.webhook.port }}, protocol: TCP}
            - {name: metrics, containerPort: {{ .Values.webhook.metricsPort }}, protocol: TCP}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- if $certManager }}
            - {name: tls, mountPath: /etc/grantkeeper/tls, readOnly: true}
            {{- end }}
            {{- if $clientCA }}
            - {name: client-ca, mountPath: /etc/grantkeeper/client-ca, readOnly: true}
            {{- end }}
      volumes:
        # In memory, since the serving key passes through it.
        - name: tmp
          emptyDir: {medium: Memory, sizeLimit: 16Mi}
        {{- if $certManager }}
        - name: tls
          secret: {secretName: grantkeeper-webhook-cert-manager}
        {{- end }}
        {{- with $clientCA }}
        - name: client-ca
          configMap: {name: {{ quote . }}}
        {{- end }}
---
apiVersion: v1
kind: Service
{{ include "grantkeeper.metadata" (list $ "webhook") }}
spec:
  selector:
    {{- include "grantkeeper.partLabels" "webhook" | nindent 4 }}
  ports:
    - {name: https, port: 443, targetPort: https, protocol: TCP}
