# A Prometheus rule file. It expects the jobs grantkeeper-webhook and grantkeeper-controller.
groups:
  - name: grantkeeper
    rules:
      - alert: GrantkeeperWebhookDown
        expr: absent(up{job="grantkeeper-webhook"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No webhook replica is up.
          description: Changes to its kinds are refused, and new Pods get no AWS role. Run `grantkeeper doctor`.
      - alert: GrantkeeperWebhookUnreachable
        expr: >-
          sum by (name) (rate(apiserver_admission_webhook_rejection_count{name=~".+[.]grantkeeper[.]dev", error_type="calling_webhook_error"}[5m])) > 0
          or sum by (name) (rate(apiserver_admission_webhook_fail_open_count{name=~".+[.]grantkeeper[.]dev"}[5m])) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: The API server fails to call {{ $labels.name }}.
          description: The network or the certificate is at fault. Run `grantkeeper doctor`.
      - alert: GrantkeeperReviewsFailing
        expr: >-
          sum(rate(grantkeeper_admission_decisions_total{job="grantkeeper-webhook", verdict="error"}[5m]))
          / sum(rate(grantkeeper_admission_decisions_total{job="grantkeeper-webhook"}[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of reviews end in an error."
          description: Those requests are refused. The webhook's log has the cause.
      - alert: GrantkeeperReviewsSlow
        expr: >-
          histogram_quantile(0.99, sum by (le) (rate(controller_runtime_webhook_latency_seconds_bucket{job="grantkeeper-webhook"}[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One review in a hundred takes {{ $value | humanizeDuration }} or more.
          description: Add webhook replicas, or see whether the API server is slow to answer access reviews.
      - alert: GrantkeeperCertificateExpiring
        # Renewal is due with a third of the life left, which is 30 days by default.
        expr: >-
          min by (certificate) (grantkeeper_certificate_expiry_timestamp_seconds{job="grantkeeper-webhook"}) - time() < 14 * 86400
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.certificate }} certificate expires in {{ $value | humanizeDuration }}.
          description: It should have been renewed by now. Run `grantkeeper doctor`.
      - alert: GrantkeeperNoLeader
        expr: >-
          max by (name) (leader_election_master_status{job="grantkeeper-controller"}) == 0
          or absent(up{job="grantkeeper-controller"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No controller is leading.
          description: Nothing is granted, revoked or expired, and tokens are not renewed. Run `grantkeeper doctor`.
      - alert: GrantkeeperGrantsWithheld
        expr: max by (cluster, controller) (grantkeeper_grants_withheld{job="grantkeeper-controller"}) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No hook checks requesters, so the {{ $labels.controller }} reconciler grants nothing new.
          description: Review what was written meanwhile, then restore the validating configuration.
      - alert: GrantkeeperFleetMemberNotServed
        expr: max by (cluster, state) (grantkeeper_fleet_member{job="grantkeeper-controller", state!="Serving"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Fleet member {{ $labels.cluster }} is {{ $labels.state }}.
          description: The Events of its Secret have the cause.
      - alert: GrantkeeperObjectsStalled
        expr: max by (cluster, controller) (grantkeeper_stalled_objects{job="grantkeeper-controller"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.controller }} reconciler has {{ $value }} stalled.
          description: Only a person can mend them. `grantkeeper doctor` names each one and the reason.
      - alert: GrantkeeperReconcilesFailing
        expr: >-
          sum by (cluster, controller) (rate(controller_runtime_reconcile_errors_total{job="grantkeeper-controller"}[10m]))
          / sum by (cluster, controller) (rate(controller_runtime_reconcile_total{job="grantkeeper-controller"}[10m])) > 0.2
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the {{ $labels.controller }} reconciler's passes fail."
          description: Actual access may differ from declared access. The objects' Events have the cause.
      - alert: GrantkeeperQueueBacklog
        # A standby's queue fills and is never worked, so only leaders count.
        expr: >-
          max by (cluster, controller) (min_over_time(workqueue_depth{job="grantkeeper-controller"}[5m])
          and on (instance) leader_election_master_status{job="grantkeeper-controller"} == 1) > 100
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.controller }} reconciler is {{ $value }} objects behind.
          description: Revocations wait in the same queue. Raise --workers, or shard with --watch-filter.
      - alert: GrantkeeperAWSRequestsFailing
        # Asking for what may not exist is routine, and so is the error that says so.
        expr: >-
          sum by (service) (rate(grantkeeper_aws_requests_total{job="grantkeeper-controller", result!~"success|NoSuch.*|404|.*NotFound.*"}[15m]))
          / sum by (service) (rate(grantkeeper_aws_requests_total{job="grantkeeper-controller"}[15m])) > 0.2
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests to AWS {{ $labels.service }} fail."
          description: Check the controller's credentials and IAM policy. The status of the IRSAs has AWS's answer.
      - alert: GrantkeeperRoleQuarantined
        expr: max by (irsa, policies) (grantkeeper_aws_role_quarantined{job="grantkeeper-controller"}) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Someone has put {{ $labels.policies }} on the role of the IRSA {{ $labels.irsa }}.
          description: The role may be compromised. The Deny stays until it is removed in IAM.
      - alert: GrantkeeperBreakGlass
        expr: time() - max by (policy) (grantkeeper_break_glass_timestamp_seconds{job="grantkeeper-controller"}) < 900
        labels: {severity: critical}
        annotations:
          summary: Someone has taken access with no approval under the AccessPolicy {{ $labels.policy }}.
          description: See who and why with `grantkeeper requests --all --since 1h -A`.
