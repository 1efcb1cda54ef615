# For `promtool test rules`. Series have one value for each minute.
rule_files: [../../../helm/monitoring/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - series: 'vastcdc_worker_state{pipeline="shop/a",state="Stalled"}'
        values: 0 1x10
      - series: 'vastcdc_worker_state{pipeline="shop/b",state="Streaming"}'
        values: 1x11
    alert_rule_test:
      - {alertname: VastCdcStalled, eval_time: 2m}
      - alertname: VastCdcStalled
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, pipeline: shop/a}
            exp_annotations:
              summary: shop/a needs a person. Its log names the cause and the remedy.
              runbook: docs/runbook.md#vastcdcstalled
  - interval: 1m
    input_series:
      - series: 'vastcdc_worker_state{pipeline="shop/a",state="Retrying"}'
        values: 1x4 0 1x20
    alert_rule_test:
      - {alertname: VastCdcRetrying, eval_time: 15m}
      - alertname: VastCdcRetrying
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, pipeline: shop/a}
            exp_annotations:
              summary: shop/a keeps retrying. Its log says which server is away.
              runbook: docs/runbook.md#vastcdcretrying
  - interval: 1m
    input_series:
      - series: 'vastcdc_binlog_retention_remaining_seconds{pipeline="shop/a"}'
        values: 21600-60x20
    alert_rule_test:
      - {alertname: VastCdcBinlogExpiring, eval_time: 5m}
      - alertname: VastCdcBinlogExpiring
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, pipeline: shop/a}
            exp_annotations:
              summary: Within 6 hours, the server may purge a binlog file that shop/a needs.
              runbook: docs/runbook.md#vastcdcbinlogexpiring
  - interval: 1m
    input_series:
      - series: 'vastcdc_lag_seconds{pipeline="shop/a"}'
        values: 301x20
      - series: 'vastcdc_lag_seconds{pipeline="shop/b"}'
        values: 300x20
    alert_rule_test:
      - {alertname: VastCdcLagging, eval_time: 9m}
      - alertname: VastCdcLagging
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, pipeline: shop/a}
            exp_annotations:
              summary: shop/a is over 5 minutes behind. Check its CPU and Kafka.
              runbook: docs/runbook.md#vastcdclagging
  - interval: 1m
    input_series:
      - series: 'vastcdc_checkpoint_age_seconds{pipeline="shop/a"}'
        values: 0+60x20
    alert_rule_test:
      - {alertname: VastCdcCheckpointStale, eval_time: 15m}
      - alertname: VastCdcCheckpointStale
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, pipeline: shop/a}
            exp_annotations:
              summary: shop/a has stored no checkpoint for 15 minutes, so WAL piles up.
              runbook: docs/runbook.md#vastcdccheckpointstale
  - interval: 1m
    input_series:
      - series: 'vastcdc_last_gap_timestamp_seconds{pipeline="shop/a"}'
        values: _ 60x70
    alert_rule_test:
      - {alertname: VastCdcGap, eval_time: 62m}
      - alertname: VastCdcGap
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, pipeline: shop/a}
            exp_annotations:
              summary: shop/a may have missed changes. Run `vastcdc verify`.
              runbook: docs/runbook.md#vastcdcgap
  - interval: 1m
    input_series:
      - series: 'vastcdc_dead_letters_total{pipeline="shop/a"}'
        values: 0 0 1x30
      - series: 'vastcdc_dead_letters_total{pipeline="shop/b"}'
        values: 7x32
    alert_rule_test:
      - {alertname: VastCdcDeadLetters, eval_time: 20m}
      - alertname: VastCdcDeadLetters
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, pipeline: shop/a}
            exp_annotations:
              summary: shop/a has set rows aside. Read its dead-letter topic.
              runbook: docs/runbook.md#vastcdcdeadletters
  - interval: 1m
    input_series:
      - series: 'vastcdc_operator_pipeline_condition{pipeline="shop/a",condition="Ready",reason="Verifying"}'
        values: 0x7 stale
      - series: 'vastcdc_operator_pipeline_condition{pipeline="shop/a",condition="Ready",reason="WorkerExited"}'
        values: _x8 0x12
      - series: 'vastcdc_operator_pipeline_condition{pipeline="shop/b",condition="Ready",reason="Paused"}'
        values: 0x20
    alert_rule_test:
      - {alertname: VastCdcNotReady, eval_time: 14m}
      - alertname: VastCdcNotReady
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, pipeline: shop/a}
            exp_annotations:
              summary: shop/a is not ready. See `kubectl describe cdc`.
              runbook: docs/runbook.md#vastcdcnotready
  - interval: 1m
    input_series:
      - series: 'vastcdc_operator_pipeline_condition{pipeline="shop/a",condition="WalWarning"}'
        values: 1x10
      - series: 'vastcdc_operator_pipeline_condition{pipeline="shop/b",condition="Ready"}'
        values: 1x10
    alert_rule_test:
      - {alertname: VastCdcWalRetained, eval_time: 4m}
      - alertname: VastCdcWalRetained
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, pipeline: shop/a}
            exp_annotations:
              summary: The slot of shop/a holds more WAL than source.slot.walWarning.
              runbook: docs/runbook.md#vastcdcwalretained
  - interval: 1m
    input_series:
      - series: 'vastcdc_operator_leader'
        values: 1x15 stale
    alert_rule_test:
      - {alertname: VastCdcNoOperator, eval_time: 25m}
      - alertname: VastCdcNoOperator
        eval_time: 26m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: No operator leads, so nothing watches the WAL that slots hold.
              runbook: docs/runbook.md#vastcdcnooperator
  - interval: 1m
    input_series:
      - series: 'vastcdc_diverged_tables{pipeline="shop/a",reason="NotRepaired"}'
        values: 0 1x10
      - series: 'vastcdc_diverged_tables{pipeline="shop/b",reason="NotStreamed"}'
        values: 0 1x10
      - series: 'vastcdc_diverged_tables{pipeline="shop/c",reason="Repairing"}'
        values: 1x11
      - series: 'vastcdc_diverged_tables{pipeline="shop/c",reason="Copying"}'
        values: 1x11
    alert_rule_test:
      - {alertname: VastCdcTablesDiverged, eval_time: 5m}
      - alertname: VastCdcTablesDiverged
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, pipeline: shop/a}
            exp_annotations:
              summary: Some topics of shop/a differ from their tables, and need a person.
              runbook: docs/runbook.md#vastcdctablesdiverged
          - exp_labels: {severity: warning, pipeline: shop/b}
            exp_annotations:
              summary: Some topics of shop/b differ from their tables, and need a person.
              runbook: docs/runbook.md#vastcdctablesdiverged
  - interval: 1m
    input_series:
      - series: 'vastcdc_diverged_tables{pipeline="shop/a",reason="Repairing"}'
        values: 0 1x100 stale 1x300
      - series: 'vastcdc_diverged_tables{pipeline="shop/b",reason="Repairing"}'
        values: 1x100 0 1x300
      - series: 'vastcdc_diverged_tables{pipeline="shop/c",reason="Copying"}'
        values: 1x400
    alert_rule_test:
      - {alertname: VastCdcRepairSlow, eval_time: 360m}
      - alertname: VastCdcRepairSlow
        eval_time: 362m
        exp_alerts:
          - exp_labels: {severity: warning, pipeline: shop/a}
            exp_annotations:
              summary: shop/a has been resyncing tables for 6 hours.
              runbook: docs/runbook.md#vastcdcrepairslow
  - interval: 1m
    input_series:
      - series: 'vastcdc_operator_verify_differing_tables{pipeline="shop/a"}'
        values: 0 2x5 0
      - series: 'vastcdc_operator_verify_differing_tables{pipeline="shop/b"}'
        values: 0x7
    alert_rule_test:
      - {alertname: VastCdcVerifyDiffers, eval_time: 0m}
      - {alertname: VastCdcVerifyDiffers, eval_time: 7m}
      - alertname: VastCdcVerifyDiffers
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: critical, pipeline: shop/a}
            exp_annotations:
              summary: The scheduled verify of shop/a found differences. See status.verify.
              runbook: docs/runbook.md#vastcdcverifydiffers
  - interval: 1m
    input_series:
      - series: 'vastcdc_operator_verify_failed{pipeline="shop/a"}'
        values: 0 1x5 0
      - series: 'vastcdc_operator_verify_failed{pipeline="shop/b"}'
        values: 0x7
    alert_rule_test:
      - {alertname: VastCdcVerifyFailed, eval_time: 0m}
      - {alertname: VastCdcVerifyFailed, eval_time: 7m}
      - alertname: VastCdcVerifyFailed
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: warning, pipeline: shop/a}
            exp_annotations:
              summary: The scheduled verify of shop/a had no result. See status.verify.error.
              runbook: docs/runbook.md#vastcdcverifyfailed
  - interval: 1m
    input_series:
      - series: 'vastcdc_operator_verify_next_timestamp_seconds{pipeline="shop/a"}'
        values: 60x370
      - series: 'vastcdc_operator_verify_next_timestamp_seconds{pipeline="shop/b"}'
        values: 60x30 86460x340
    alert_rule_test:
      - {alertname: VastCdcVerifyOverdue, eval_time: 361m}
      - alertname: VastCdcVerifyOverdue
        eval_time: 362m
        exp_alerts:
          - exp_labels: {severity: warning, pipeline: shop/a}
            exp_annotations:
              summary: The scheduled verify of shop/a is 6 hours overdue.
              runbook: docs/runbook.md#vastcdcverifyoverdue
  - interval: 1m
    input_series:
      - series: 'vastcdc_subscription_state{pipeline="shop/a",subscription="x",state="Suspended"}'
        values: 1 1 0 1x7
      - series: 'vastcdc_subscription_state{pipeline="shop/a",subscription="y",state="Stalled"}'
        values: 1x10
      - series: 'vastcdc_subscription_state{pipeline="shop/a",subscription="z",state="Paused"}'
        values: 1x10
    alert_rule_test:
      - {alertname: VastCdcSubscriptionDown, eval_time: 4m}
      - alertname: VastCdcSubscriptionDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, pipeline: shop/a, subscription: x}
            exp_annotations:
              summary: The subscription x of shop/a gets no changes.
              runbook: docs/runbook.md#vastcdcsubscriptiondown
          - exp_labels: {severity: warning, pipeline: shop/a, subscription: y}
            exp_annotations:
              summary: The subscription y of shop/a gets no changes.
              runbook: docs/runbook.md#vastcdcsubscriptiondown
