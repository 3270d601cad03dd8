# promtool test rules alerts_test.yml: each alert is quiet at 35 minutes, and fires at 80.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="dogwood"}', values: 1x40 0x40}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="DogwoodDown",alertstate="firing"})', eval_time: 35m, exp_samples: []}
      - {expr: 'count(ALERTS{alertname="DogwoodDown",alertstate="firing"})', eval_time: 80m, exp_samples: [{labels: '{}', value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'dogwood_audit_up', values: 1x40 0x40}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="DogwoodAuditLogDown",alertstate="firing"})', eval_time: 35m, exp_samples: []}
      - {expr: 'count(ALERTS{alertname="DogwoodAuditLogDown",alertstate="firing"})', eval_time: 80m, exp_samples: [{labels: '{}', value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'dogwood_state_up', values: 1x40 0x40}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="DogwoodStateStoreDown",alertstate="firing"})', eval_time: 35m, exp_samples: []}
      - {expr: 'count(ALERTS{alertname="DogwoodStateStoreDown",alertstate="firing"})', eval_time: 80m, exp_samples: [{labels: '{}', value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'dogwood_audit_backlog_records', values: 500x40 200000x40}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="DogwoodAuditBacklog",alertstate="firing"})', eval_time: 35m, exp_samples: []}
      - {expr: 'count(ALERTS{alertname="DogwoodAuditBacklog",alertstate="firing"})', eval_time: 80m, exp_samples: [{labels: '{}', value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'dogwood_reload_ok', values: 1x40 0x40}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="DogwoodReloadFailed",alertstate="firing"})', eval_time: 35m, exp_samples: []}
      - {expr: 'count(ALERTS{alertname="DogwoodReloadFailed",alertstate="firing"})', eval_time: 80m, exp_samples: [{labels: '{}', value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'dogwood_upstream_up{upstream="u"}', values: 1x40 0x40}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="DogwoodUpstreamDown",alertstate="firing"})', eval_time: 35m, exp_samples: []}
      - {expr: 'count(ALERTS{alertname="DogwoodUpstreamDown",alertstate="firing"})', eval_time: 80m, exp_samples: [{labels: '{}', value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'dogwood_breaker_state{tool_name="t"}', values: 0x40 2x40}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="DogwoodBreakerOpen",alertstate="firing"})', eval_time: 35m, exp_samples: []}
      - {expr: 'count(ALERTS{alertname="DogwoodBreakerOpen",alertstate="firing"})', eval_time: 80m, exp_samples: [{labels: '{}', value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'dogwood_upstream_drift_total{tool_name="t"}', values: _x60 1x20}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="DogwoodToolDrifted",alertstate="firing"})', eval_time: 35m, exp_samples: []}
      - {expr: 'count(ALERTS{alertname="DogwoodToolDrifted",alertstate="firing"})', eval_time: 80m, exp_samples: [{labels: '{}', value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'dogwood_calls_total{code="OK",tool_name="t"}', values: 0+10x80}
      - {series: 'dogwood_calls_total{code="TIMEOUT",tool_name="t"}', values: 0x40 0+5x40}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="DogwoodToolFailing",alertstate="firing"})', eval_time: 35m, exp_samples: []}
      - {expr: 'count(ALERTS{alertname="DogwoodToolFailing",alertstate="firing"})', eval_time: 80m, exp_samples: [{labels: '{}', value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'dogwood_calls_total{code="OK",tool_name="t"}', values: 0+10x80}
      - {series: 'dogwood_calls_total{code="POLICY_DENIED",tool_name="t"}', values: 0x40 0+9x40}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="DogwoodManyDenials",alertstate="firing"})', eval_time: 35m, exp_samples: []}
      - {expr: 'count(ALERTS{alertname="DogwoodManyDenials",alertstate="firing"})', eval_time: 80m, exp_samples: [{labels: '{}', value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'dogwood_calls_total{code="OK",tool_name="t"}', values: 0+10x80}
      - {series: 'dogwood_calls_total{code="UNKNOWN_TOOL",tool_name="(unknown)"}', values: 0x40 0+9x40}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="DogwoodModelConfused",alertstate="firing"})', eval_time: 35m, exp_samples: []}
      - {expr: 'count(ALERTS{alertname="DogwoodModelConfused",alertstate="firing"})', eval_time: 80m, exp_samples: [{labels: '{}', value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'dogwood_calls_total{code="OUTPUT_BLOCKED",tool_name="t"}', values: 1x70 2x10}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="DogwoodInjectionBlocked",alertstate="firing"})', eval_time: 35m, exp_samples: []}
      - {expr: 'count(ALERTS{alertname="DogwoodInjectionBlocked",alertstate="firing"})', eval_time: 80m, exp_samples: [{labels: '{}', value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'dogwood_webhooks_total{outcome="lost"}', values: 0x70 1x10}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="DogwoodWebhookFailing",alertstate="firing"})', eval_time: 35m, exp_samples: []}
      - {expr: 'count(ALERTS{alertname="DogwoodWebhookFailing",alertstate="firing"})', eval_time: 80m, exp_samples: [{labels: '{}', value: 1}]}
