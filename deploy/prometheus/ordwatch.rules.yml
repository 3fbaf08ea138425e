# Made by `python -m deploy.generate` from deploy/generate/alerts.py: edit that.
groups:
- name: ordwatch
  rules:
  - alert: OrdwatchHealthAlarm
    expr: ordwatch_alarm{check!~"silence|baseline|error"} == 1 or increase(ordwatch_alarms_total{check!~"silence|baseline|error"}[5m]) > 0
    for: 0s
    labels:
      severity: critical
    annotations:
      summary: '{{ .Labels.stream }} failed the {{ .Labels.check }} check'
      runbook: docs/runbook.md#ordwatchhealthalarm
  - alert: OrdwatchSourceSilent
    expr: ordwatch_alarm{check="silence"} == 1
    for: 0s
    labels:
      severity: critical
    annotations:
      summary: '{{ .Labels.stream }} is sending no samples'
      runbook: docs/runbook.md#ordwatchsourcesilent
  - alert: OrdwatchBaselineUnusable
    expr: ordwatch_alarm{check="baseline"} == 1
    for: 0s
    labels:
      severity: critical
    annotations:
      summary: '{{ .Labels.stream }} has no usable baseline, so most of its checks are off'
      runbook: docs/runbook.md#ordwatchbaselineunusable
  - alert: OrdwatchAnalysisFailed
    expr: ordwatch_alarm{check="error"} == 1
    for: 0s
    labels:
      severity: critical
    annotations:
      summary: ordwatch could not analyse {{ .Labels.stream }}
      runbook: docs/runbook.md#ordwatchanalysisfailed
  - alert: OrdwatchBrokerLost
    expr: ordwatch_mqtt_up == 0
    for: 30s
    labels:
      severity: critical
    annotations:
      summary: ordwatch on {{ .Labels.instance }} has lost its MQTT broker
      runbook: docs/runbook.md#ordwatchbrokerlost
  - alert: OrdwatchDown
    expr: up{job="ordwatch"} == 0 or absent(up{job="ordwatch"})
    for: 2m
    labels:
      severity: critical
    annotations:
      summary: ordwatch does not answer{{ if .Labels.instance }} on {{ .Labels.instance }}{{ end }}
      runbook: docs/runbook.md#ordwatchdown
  - alert: OrdwatchDroppingSamples
    expr: increase(ordwatch_samples_dropped_total[5m]) > 0
    for: 0s
    labels:
      severity: warning
    annotations:
      summary: '{{ .Labels.stream }} arrives faster than it can be analysed'
      runbook: docs/runbook.md#ordwatchdroppingsamples
  - alert: OrdwatchStreamHasGaps
    expr: increase(ordwatch_gaps_total[5m]) > 0 unless increase(ordwatch_samples_dropped_total[5m]) > 0
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: '{{ .Labels.stream }} keeps losing samples on the way to ordwatch'
      runbook: docs/runbook.md#ordwatchstreamhasgaps
  - alert: OrdwatchRejectingMessages
    expr: increase(ordwatch_messages_rejected_total[5m]) > 0
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: '{{ .Labels.stream }} keeps sending messages that are rejected as {{ .Labels.reason }}'
      runbook: docs/runbook.md#ordwatchrejectingmessages
  - alert: OrdwatchStillLearning
    expr: ordwatch_learning == 1
    for: 6h
    labels:
      severity: warning
    annotations:
      summary: '{{ .Labels.stream }} still has no baseline, so most of its checks are off'
      runbook: docs/runbook.md#ordwatchstilllearning
  - alert: OrdwatchTooManyStreams
    expr: increase(ordwatch_messages_ignored_total{reason="stream_limit"}[5m]) > 0
    for: 0s
    labels:
      severity: warning
    annotations:
      summary: ordwatch on {{ .Labels.instance }} is at its limit of streams, and ignores new ones
      runbook: docs/runbook.md#ordwatchtoomanystreams
  - alert: OrdwatchStateUnwritable
    expr: ordwatch_state_writable == 0
    for: 5m
    labels:
      severity: warning
    annotations:
      summary: ordwatch on {{ .Labels.instance }} cannot save its baselines
      runbook: docs/runbook.md#ordwatchstateunwritable
  - alert: OrdwatchReloadFailed
    expr: ordwatch_config_last_reload_successful == 0
    for: 5m
    labels:
      severity: warning
    annotations:
      summary: ordwatch on {{ .Labels.instance }} refused its new configuration and runs the old one
      runbook: docs/runbook.md#ordwatchreloadfailed
