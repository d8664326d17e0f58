# promtool test rules alerts.test.yml
#
# The workflow `sick` sets off every alert, and `well` sets off none.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'statewise_revision{workflow="sick"}', values: 1x30 }
      - { series: 'statewise_gauges_updated_timestamp_seconds{workflow="sick",reading="backlog"}', values: 0x30 }
      - { series: 'statewise_outbox_dead_letters{workflow="sick"}', values: 1x30 }
      - { series: 'statewise_outbox_age_seconds{workflow="sick"}', values: 0+60x30 }
      - { series: 'statewise_instances_held{workflow="sick"}', values: 1x30 }
      - { series: 'statewise_instances_overdue{workflow="sick"}', values: 1x30 }
      - { series: 'statewise_instances{workflow="sick",state="(unknown)"}', values: 1x30 }
      - { series: 'statewise_attempts_total{workflow="sick",handler="Ship",result="ok"}', values: 0+1x30 }
      - { series: 'statewise_attempts_total{workflow="sick",handler="Ship",result="transient"}', values: 0+2x30 }
      - { series: 'statewise_events_total{workflow="sick",outcome="applied"}', values: 0+8x30 }
      - { series: 'statewise_events_total{workflow="sick",outcome="rejected"}', values: 0+2x30 }

      - { series: 'statewise_revision{workflow="well"}', values: 1x30 }
      - { series: 'statewise_gauges_updated_timestamp_seconds{workflow="well",reading="backlog"}', values: 0+60x30 }
      - { series: 'statewise_outbox_dead_letters{workflow="well"}', values: 0x30 }
      - { series: 'statewise_outbox_age_seconds{workflow="well"}', values: 20x30 }
      - { series: 'statewise_instances_held{workflow="well"}', values: 0x20 1x10 }
      - { series: 'statewise_instances_overdue{workflow="well"}', values: 0x20 1x10 }
      - { series: 'statewise_instances{workflow="well",state="(unknown)"}', values: 0x30 }
      - { series: 'statewise_attempts_total{workflow="well",handler="Ship",result="ok"}', values: 0+9x30 }
      - { series: 'statewise_attempts_total{workflow="well",handler="Ship",result="transient"}', values: 0+1x30 }
      - { series: 'statewise_events_total{workflow="well",outcome="applied"}', values: 0+99x30 }
      - { series: 'statewise_events_total{workflow="well",outcome="rejected"}', values: 0+1x30 }
    promql_expr_test:
      - expr: count by (workflow, alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - { labels: '{workflow="sick",alertname="StatewiseDeadLetters"}', value: 1 }
          - { labels: '{workflow="sick",alertname="StatewiseOutboxStalled"}', value: 1 }
          - { labels: '{workflow="sick",alertname="StatewiseInstancesHeld"}', value: 1 }
          - { labels: '{workflow="sick",alertname="StatewiseInstancesOverdue"}', value: 1 }
          - { labels: '{workflow="sick",alertname="StatewiseUnknownStates"}', value: 1 }
          - { labels: '{workflow="sick",alertname="StatewiseHandlerFailing"}', value: 1 }
          - { labels: '{workflow="sick",alertname="StatewiseEventsRejected"}', value: 1 }
          - { labels: '{workflow="sick",alertname="StatewiseGaugesStale"}', value: 1 }
