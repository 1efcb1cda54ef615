# A rule file that Prometheus reads as it is. The chart can wrap it in a PrometheusRule.
groups:
  - name: vastcdc
    rules:
      - alert: VastCdcStalled
        expr: max by (pipeline) (vastcdc_worker_state{state="Stalled"}) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.pipeline }} needs a person. Its log names the cause and the remedy.'
          runbook: docs/runbook.md#vastcdcstalled
      - alert: VastCdcRetrying
        expr: max by (pipeline) (vastcdc_worker_state{state="Retrying"}) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.pipeline }} keeps retrying. Its log says which server is away.'
          runbook: docs/runbook.md#vastcdcretrying
      - alert: VastCdcLagging
        expr: max by (pipeline) (vastcdc_lag_seconds) > 300
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.pipeline }} is over 5 minutes behind. Check its CPU and Kafka.'
          runbook: docs/runbook.md#vastcdclagging
      - alert: VastCdcCheckpointStale
        expr: max by (pipeline) (vastcdc_checkpoint_age_seconds) > 900
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.pipeline }} has stored no checkpoint for 15 minutes, so WAL piles up.'
          runbook: docs/runbook.md#vastcdccheckpointstale
      - alert: VastCdcBinlogExpiring
        expr: min by (pipeline) (vastcdc_binlog_retention_remaining_seconds) < 6 * 3600
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: 'Within 6 hours, the server may purge a binlog file that {{ $labels.pipeline }} needs.'
          runbook: docs/runbook.md#vastcdcbinlogexpiring
      - alert: VastCdcGap
        expr: time() - max by (pipeline) (vastcdc_last_gap_timestamp_seconds) < 3600
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.pipeline }} may have missed changes. Run `vastcdc verify`.'
          runbook: docs/runbook.md#vastcdcgap
      - alert: VastCdcDeadLetters
        expr: sum by (pipeline) (increase(vastcdc_dead_letters_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.pipeline }} has set rows aside. Read its dead-letter topic.'
          runbook: docs/runbook.md#vastcdcdeadletters
      - alert: VastCdcTablesDiverged
        expr: max by (pipeline) (vastcdc_diverged_tables{reason=~"NotRepaired|NotStreamed"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'Some topics of {{ $labels.pipeline }} differ from their tables, and need a person.'
          runbook: docs/runbook.md#vastcdctablesdiverged
      # The window bridges each try, and each restart of the worker.
      - alert: VastCdcSubscriptionDown
        expr: >-
          max by (pipeline, subscription)
          (max_over_time(vastcdc_subscription_state{state=~"Suspended|Stalled"}[2m])) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'The subscription {{ $labels.subscription }} of {{ $labels.pipeline }} gets no changes.'
          runbook: docs/runbook.md#vastcdcsubscriptiondown
      # Not `for`, which each restart of the worker would reset.
      - alert: VastCdcRepairSlow
        expr: >-
          max by (pipeline) (vastcdc_diverged_tables{reason="Repairing"}) > 0
          and max by (pipeline) (vastcdc_diverged_tables{reason="Repairing"} offset 6h) > 0
          and min by (pipeline) (min_over_time(vastcdc_diverged_tables{reason="Repairing"}[6h])) > 0
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.pipeline }} has been resyncing tables for 6 hours.'
          runbook: docs/runbook.md#vastcdcrepairslow
      - alert: VastCdcVerifyDiffers
        expr: max by (pipeline) (vastcdc_operator_verify_differing_tables) > 0
        labels: {severity: critical}
        annotations:
          summary: 'The scheduled verify of {{ $labels.pipeline }} found differences. See status.verify.'
          runbook: docs/runbook.md#vastcdcverifydiffers
      - alert: VastCdcVerifyFailed
        expr: max by (pipeline) (vastcdc_operator_verify_failed) == 1
        labels: {severity: warning}
        annotations:
          summary: 'The scheduled verify of {{ $labels.pipeline }} had no result. See status.verify.error.'
          runbook: docs/runbook.md#vastcdcverifyfailed
      - alert: VastCdcVerifyOverdue
        expr: time() - max by (pipeline) (vastcdc_operator_verify_next_timestamp_seconds) > 6 * 3600
        labels: {severity: warning}
        annotations:
          summary: 'The scheduled verify of {{ $labels.pipeline }} is 6 hours overdue.'
          runbook: docs/runbook.md#vastcdcverifyoverdue
      - alert: VastCdcNotReady
        expr: >-
          max by (pipeline)
          (vastcdc_operator_pipeline_condition{condition="Ready", reason!="Paused"}) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.pipeline }} is not ready. See `kubectl describe cdc`.'
          runbook: docs/runbook.md#vastcdcnotready
      - alert: VastCdcWalRetained
        expr: max by (pipeline) (vastcdc_operator_pipeline_condition{condition="WalWarning"}) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: 'The slot of {{ $labels.pipeline }} holds more WAL than source.slot.walWarning.'
          runbook: docs/runbook.md#vastcdcwalretained
      # Silent where no operator has ever run.
      - alert: VastCdcNoOperator
        expr: max(max_over_time(vastcdc_operator_leader[1d])) * 0 unless max(vastcdc_operator_leader) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: No operator leads, so nothing watches the WAL that slots hold.
          runbook: docs/runbook.md#vastcdcnooperator
