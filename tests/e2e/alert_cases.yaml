# For `promtool test rules`: each alert is silent at first, and fires once its fault has lasted.
rule_files: [../../manifests/chart/files/alerts.yaml]
tests:
  - name: One replica is enough
    interval: 1m
    input_series:
      - {series: 'up{job="grantkeeper-webhook",instance="a"}', values: 1x4 0x60}
      - {series: 'up{job="grantkeeper-webhook",instance="b"}', values: 1x9 0x60}
    promql_expr_test:
      - {eval_time: 11m, expr: &WebhookDown 'count(ALERTS{alertname="GrantkeeperWebhookDown",alertstate="firing"})'}
      - {eval_time: 13m, expr: *WebhookDown, exp_samples: [{value: 1}]}
  - name: A hook that fails open counts
    interval: 1m
    input_series:
      - {series: 'apiserver_admission_webhook_fail_open_count{name="pods.grantkeeper.dev"}', values: 0+1x60}
    promql_expr_test:
      - {eval_time: 9m, expr: &WebhookUnreachable 'count(ALERTS{alertname="GrantkeeperWebhookUnreachable",alertstate="firing"})'}
      - {eval_time: 13m, expr: *WebhookUnreachable, exp_samples: [{value: 1}]}
  - name: One review in ten ends in an error
    interval: 1m
    input_series:
      - {series: 'grantkeeper_admission_decisions_total{job="grantkeeper-webhook",verdict="error"}', values: 0+10x60}
      - {series: 'grantkeeper_admission_decisions_total{job="grantkeeper-webhook",verdict="forbidden"}', values: 0+90x60}
    promql_expr_test:
      - {eval_time: 9m, expr: &ReviewsFailing 'count(ALERTS{alertname="GrantkeeperReviewsFailing",alertstate="firing"})'}
      - {eval_time: 13m, expr: *ReviewsFailing, exp_samples: [{value: 1}]}
  - name: One review in ten is slow
    interval: 1m
    input_series:
      - {series: 'controller_runtime_webhook_latency_seconds_bucket{job="grantkeeper-webhook",le="1"}', values: 0+90x60}
      - {series: 'controller_runtime_webhook_latency_seconds_bucket{job="grantkeeper-webhook",le="5"}', values: 0+100x60}
      - {series: 'controller_runtime_webhook_latency_seconds_bucket{job="grantkeeper-webhook",le="+Inf"}', values: 0+100x60}
    promql_expr_test:
      - {eval_time: 9m, expr: &ReviewsSlow 'count(ALERTS{alertname="GrantkeeperReviewsSlow",alertstate="firing"})'}
      - {eval_time: 13m, expr: *ReviewsSlow, exp_samples: [{value: 1}]}
  - name: The last 14 days begin after ten minutes
    interval: 1m
    input_series:
      - {series: 'grantkeeper_certificate_expiry_timestamp_seconds{job="grantkeeper-webhook",certificate="serving"}', values: 1210200x60}
    promql_expr_test:
      - {eval_time: 24m, expr: &CertificateExpiring 'count(ALERTS{alertname="GrantkeeperCertificateExpiring",alertstate="firing"})'}
      - {eval_time: 28m, expr: *CertificateExpiring, exp_samples: [{value: 1}]}
  - name: A handover is no fault
    interval: 1m
    input_series:
      - {series: 'up{job="grantkeeper-controller"}', values: 1x60}
      - {series: 'leader_election_master_status{job="grantkeeper-controller",name="a",instance="a"}', values: 1x4 0x60}
      - {series: 'leader_election_master_status{job="grantkeeper-controller",name="a",instance="b"}', values: 0x5 1x9 0x60}
    promql_expr_test:
      - {eval_time: 15m, expr: &NoLeader 'count(ALERTS{alertname="GrantkeeperNoLeader",alertstate="firing"})'}
      - {eval_time: 20m, expr: *NoLeader, exp_samples: [{value: 1}]}
  - name: The hook stays away
    interval: 1m
    input_series:
      - {series: 'grantkeeper_grants_withheld{job="grantkeeper-controller",controller="zuser"}', values: 1x60}
    promql_expr_test:
      - {eval_time: 4m, expr: &GrantsWithheld 'count(ALERTS{alertname="GrantkeeperGrantsWithheld",alertstate="firing"})'}
      - {eval_time: 6m, expr: *GrantsWithheld, exp_samples: [{value: 1}]}
  - name: Only the member that is away counts
    interval: 1m
    input_series:
      - {series: 'grantkeeper_fleet_member{job="grantkeeper-controller",cluster="a",state="Serving"}', values: 1x60}
      - {series: 'grantkeeper_fleet_member{job="grantkeeper-controller",cluster="b",state="Unreachable"}', values: 1x60}
    promql_expr_test:
      - {eval_time: 14m, expr: &FleetMemberNotServed 'count(ALERTS{alertname="GrantkeeperFleetMemberNotServed",alertstate="firing"})'}
      - {eval_time: 16m, expr: *FleetMemberNotServed, exp_samples: [{value: 1}]}
  - name: Nobody mends it
    interval: 1m
    input_series:
      - {series: 'grantkeeper_stalled_objects{job="grantkeeper-controller",controller="irsa"}', values: 1x60}
    promql_expr_test:
      - {eval_time: 14m, expr: &ObjectsStalled 'count(ALERTS{alertname="GrantkeeperObjectsStalled",alertstate="firing"})'}
      - {eval_time: 16m, expr: *ObjectsStalled, exp_samples: [{value: 1}]}
  - name: Half of the passes fail
    interval: 1m
    input_series:
      - {series: 'controller_runtime_reconcile_errors_total{job="grantkeeper-controller",controller="irsa"}', values: 0+5x60}
      - {series: 'controller_runtime_reconcile_total{job="grantkeeper-controller",controller="irsa"}', values: 0+10x60}
    promql_expr_test:
      - {eval_time: 14m, expr: &ReconcilesFailing 'count(ALERTS{alertname="GrantkeeperReconcilesFailing",alertstate="firing"})'}
      - {eval_time: 18m, expr: *ReconcilesFailing, exp_samples: [{value: 1}]}
  - name: A standby's queue counts only once it leads
    interval: 1m
    input_series:
      - {series: 'workqueue_depth{job="grantkeeper-controller",instance="a",controller="zuser"}', values: 500x60}
      - {series: 'leader_election_master_status{job="grantkeeper-controller",instance="a"}', values: 0x19 1x60}
    promql_expr_test:
      - {eval_time: 29m, expr: &QueueBacklog 'count(ALERTS{alertname="GrantkeeperQueueBacklog",alertstate="firing"})'}
      - {eval_time: 32m, expr: *QueueBacklog, exp_samples: [{value: 1}]}
  - name: Asking for what is absent is no failure
    interval: 1m
    input_series:
      - {series: 'grantkeeper_aws_requests_total{job="grantkeeper-controller",service="iam",result="NoSuchEntity"}', values: 0+10x60}
      - {series: 'grantkeeper_aws_requests_total{job="grantkeeper-controller",service="iam",result="AccessDenied"}', values: 0x19 50+50x40}
    promql_expr_test:
      - {eval_time: 30m, expr: &AWSRequestsFailing 'count(ALERTS{alertname="GrantkeeperAWSRequestsFailing",alertstate="firing"})'}
      - {eval_time: 40m, expr: *AWSRequestsFailing, exp_samples: [{value: 1}]}
  - name: Someone else has put a Deny on a role
    interval: 1m
    input_series:
      - {series: 'grantkeeper_aws_role_quarantined{job="grantkeeper-controller",irsa="a/app",policies="AWSDenyAll"}', values: _x9 1x50}
    promql_expr_test:
      - {eval_time: 8m, expr: &RoleQuarantined 'count(ALERTS{alertname="GrantkeeperRoleQuarantined",alertstate="firing"})'}
      - {eval_time: 12m, expr: *RoleQuarantined, exp_samples: [{value: 1}]}
  - name: A request has started with no approval
    interval: 1m
    input_series:
      - {series: 'grantkeeper_break_glass_timestamp_seconds{job="grantkeeper-controller",policy="people/glass"}', values: _x9 600x50}
    promql_expr_test:
      - {eval_time: 8m, expr: &BreakGlass 'count(ALERTS{alertname="GrantkeeperBreakGlass",alertstate="firing"})'}
      - {eval_time: 12m, expr: *BreakGlass, exp_samples: [{value: 1}]}
      - {eval_time: 30m, expr: *BreakGlass}
