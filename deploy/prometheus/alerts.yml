# The thresholds are starting points. A counter's series is born at 1, which increase() misses:
# the rules with "unless" also fire on a series that is new.
groups:
  - name: dogwood
    rules:
      - alert: DogwoodDown
        expr: up{job="dogwood"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer."
      - alert: DogwoodAuditLogDown
        expr: dogwood_audit_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} refuses every call, as it cannot write its audit log. Look at its disk."
      - alert: DogwoodStateStoreDown
        expr: dogwood_state_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} refuses calls, as its state store does not answer."
      - alert: DogwoodAuditBacklog
        expr: min_over_time(dogwood_audit_backlog_records[10m]) > 100000
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} seals its audit log more slowly than calls arrive."
      - alert: DogwoodReloadFailed
        expr: dogwood_reload_ok == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} enforces an older workspace, as the new one has errors. Its log lists them."
      - alert: DogwoodUpstreamDown
        expr: min by (upstream) (dogwood_upstream_up) == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The upstream {{ $labels.upstream }} is down."
      - alert: DogwoodBreakerOpen
        expr: max by (tool_name) (dogwood_breaker_state) > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The breaker of {{ $labels.tool_name }} has not closed."
      - alert: DogwoodToolDrifted
        expr: |
          increase(dogwood_upstream_drift_total[30m]) > 0
          or (dogwood_upstream_drift_total unless dogwood_upstream_drift_total offset 30m)
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.tool_name }} no longer matches its contract. Run dogwood lint --live."
      - alert: DogwoodToolFailing
        expr: |
          sum by (tool_name) (rate(dogwood_calls_total{code=~"TOOL_ERROR|TIMEOUT|UNAVAILABLE|OUTPUT_INVALID"}[10m]))
            / sum by (tool_name) (rate(dogwood_calls_total[10m])) > 0.1
          and sum by (tool_name) (increase(dogwood_calls_total[10m])) > 20
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Over a tenth of the calls to {{ $labels.tool_name }} fail."
      - alert: DogwoodManyDenials
        expr: |
          sum by (tool_name) (rate(dogwood_calls_total{code=~"PERMISSION_DENIED|TENANT_MISMATCH|OWNER_MISMATCH|RULE_VIOLATION|POLICY_DENIED"}[10m]))
            / sum by (tool_name) (rate(dogwood_calls_total[10m])) > 0.25
          and sum by (tool_name) (increase(dogwood_calls_total[10m])) > 20
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over a quarter of the calls to {{ $labels.tool_name }} are denied. Run dogwood audit stats."
      - alert: DogwoodModelConfused
        expr: |
          sum(rate(dogwood_calls_total{code=~"UNKNOWN_TOOL|INVALID_ARGUMENTS|LOOP_DETECTED"}[10m]))
            / sum(rate(dogwood_calls_total[10m])) > 0.2
          and sum(increase(dogwood_calls_total[10m])) > 20
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over a fifth of all calls name no tool, have bad arguments or repeat. Run dogwood regress."
      - alert: DogwoodInjectionBlocked
        expr: |
          increase(dogwood_calls_total{code="OUTPUT_BLOCKED"}[15m]) > 0
          or (dogwood_calls_total{code="OUTPUT_BLOCKED"} unless dogwood_calls_total{code="OUTPUT_BLOCKED"} offset 15m)
        labels: {severity: warning}
        annotations:
          summary: "A result of {{ $labels.tool_name }} held text that looks like instructions to the model."
      - alert: DogwoodWebhookFailing
        expr: increase(dogwood_webhooks_total{outcome="lost"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} could not announce an approval, so nobody may know that it waits."
