# Prometheus alert rules for any statewise workflow. alerts.test.yml shows when each fires.
#
# Every process reports the same gauges, so they are combined with `max`. If one Prometheus watches
# several databases, add the label that tells them apart to each `by`.
groups:
  - name: statewise
    rules:
      - alert: StatewiseDeadLetters
        expr: max by (workflow) (statewise_outbox_dead_letters) > 0
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.workflow }} has dead letters: retry or discard them"

      - alert: StatewiseOutboxStalled
        expr: max by (workflow) (statewise_outbox_age_seconds) > 300
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.workflow }} has messages that are not going out"

      - alert: StatewiseInstancesHeld
        expr: max by (workflow) (statewise_instances_held) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.workflow }} has instances that wait for a person"

      - alert: StatewiseInstancesOverdue
        expr: max by (workflow) (statewise_instances_overdue) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.workflow }} has instances past their deadline"

      - alert: StatewiseUnknownStates
        expr: min by (workflow) (statewise_instances{state="(unknown)"}) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.workflow }} has instances in a state that no running code declares"

      - alert: StatewiseHandlerFailing
        expr: |
          sum by (workflow, handler) (rate(statewise_attempts_total{result!="ok"}[5m]))
            / sum by (workflow, handler) (rate(statewise_attempts_total[5m])) > 0.5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "most runs of {{ $labels.handler }} in {{ $labels.workflow }} fail"

      - alert: StatewiseEventsRejected
        expr: |
          sum by (workflow) (rate(statewise_events_total{outcome="rejected"}[5m]))
            / sum by (workflow) (rate(statewise_events_total[5m])) > 0.1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.workflow }} rejects over a tenth of its events"

      # The alerts on gauges are blind while this one fires.
      - alert: StatewiseGaugesStale
        expr: |
          max by (workflow) (statewise_revision) unless on (workflow)
            time() - statewise_gauges_updated_timestamp_seconds{reading="backlog"} < 900
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "no worker of {{ $labels.workflow }} is reading the database"
