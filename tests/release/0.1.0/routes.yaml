# Recorded from 0.1.0 by tests/release/record.py. Do not edit.
'controller: GET /healthz': {status: 200}
'controller: GET /metrics': {status: 200}
'controller: GET /readyz': {status: 200}
'webhook TLS: GET /healthz': {status: 200}
'webhook TLS: GET /metrics': {status: 200}
'webhook TLS: GET /readyz': {status: 200}
'webhook TLS: POST /mutate':
  keys: [.apiVersion, .kind, .response.allowed, .response.auditAnnotations.mutation, .response.patch,
    .response.patchType, .response.uid]
  status: 200
'webhook TLS: POST /validate':
  keys: [.apiVersion, .kind, .response.allowed, .response.auditAnnotations.reason, .response.auditAnnotations.verdict,
    .response.status.code, '.response.status.details.causes[].field', '.response.status.details.causes[].message',
    '.response.status.details.causes[].reason', .response.status.details.group, .response.status.details.kind,
    .response.status.details.name, .response.status.message, .response.status.reason, .response.status.status,
    .response.uid, .response.warnings]
  status: 200
'webhook: GET /healthz': {status: 200}
'webhook: GET /metrics': {status: 200}
'webhook: GET /readyz': {status: 200}
