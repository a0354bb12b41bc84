# For `promtool test rules`. Series have one value a minute.
rule_files: [../../examples/alerts.yml]
tests:
  - name: errors
    interval: 1m
    input_series:
      - {series: 'cuwhy_findings_total{instance="n1",source="later",severity="error"}', values: 0x14 2x30}
      - {series: 'cuwhy_findings_total{instance="n1",source="at-once",severity="error"}', values: _x30 1x15}
      - {series: 'cuwhy_findings_total{instance="n1",source="probing",severity="error"}', values: 0x45}
      - {series: 'cuwhy_findings_total{instance="n1",source="probing",severity="note"}', values: 1+1x45}
    alert_rule_test:
      - {alertname: CuwhyErrors, eval_time: 5m}
      - alertname: CuwhyErrors
        eval_time: 16m
        exp_alerts:
          - exp_labels: {instance: n1, source: later, severity: critical}
            exp_annotations: {summary: CUDA calls of later on n1 are failing}
      - alertname: CuwhyErrors
        eval_time: 30m
        exp_alerts:
          - exp_labels: {instance: n1, source: at-once, severity: critical}
            exp_annotations: {summary: CUDA calls of at-once on n1 are failing}
      - {alertname: CuwhyErrors, eval_time: 42m}

  - name: a series that is new and rising makes one alert
    interval: 1m
    input_series:
      - {series: 'cuwhy_findings_total{instance="n1",source="job",severity="error"}', values: 1+1x5}
    alert_rule_test:
      - alertname: CuwhyErrors
        eval_time: 4m
        exp_alerts:
          - exp_labels: {instance: n1, source: job, severity: critical}
            exp_annotations: {summary: CUDA calls of job on n1 are failing}

  - name: killed or stalled
    interval: 1m
    input_series:
      - {series: 'cuwhy_running{instance="n1",source="healthy"}', values: 1x10}
      - {series: 'cuwhy_update_time_seconds{instance="n1",source="healthy"}', values: 0+60x10}
      - {series: 'cuwhy_running{instance="n1",source="finished"}', values: 1 1 0x8}
      - {series: 'cuwhy_update_time_seconds{instance="n1",source="finished"}', values: 0 60 120x8}
      - {series: 'cuwhy_running{instance="n1",source="killed"}', values: 1x10}
      - {series: 'cuwhy_update_time_seconds{instance="n1",source="killed"}', values: 0 60 120x8}
    alert_rule_test:
      - {alertname: CuwhyProcessKilledOrStalled, eval_time: 3m}
      - alertname: CuwhyProcessKilledOrStalled
        eval_time: 6m
        exp_alerts:
          - exp_labels: {instance: n1, source: killed, severity: warning}
            exp_annotations: {summary: "killed on n1 was killed, has crashed or is stopped"}

  - name: drops and repairs, at first and later
    interval: 1m
    input_series:
      - {series: 'cuwhy_dropped_records_total{instance="n1",source="job",kind="trace"}', values: 9x30}
      - {series: 'cuwhy_dropped_records_total{instance="n1",source="job",kind="other"}', values: 0x19 4x10}
      - {series: 'cuwhy_repairs_total{instance="n1",source="job",rewrite="tile"}', values: 1x30}
      - {series: 'cuwhy_repairs_total{instance="n1",source="job",rewrite="pad"}', values: 0x19 4x10}
    alert_rule_test:
      - alertname: CuwhyRecordsDropped
        eval_time: 1m
        exp_alerts:
          - exp_labels: {instance: n1, source: job, kind: trace, severity: warning}
            exp_annotations: {summary: The log of job on n1 is losing trace records}
      - alertname: CuwhyRepairs
        eval_time: 1m
        exp_alerts:
          - exp_labels: {instance: n1, source: job, rewrite: tile, severity: info}
            exp_annotations: {summary: job on n1 depends on --fix=tile}
      - {alertname: CuwhyRecordsDropped, eval_time: 15m}
      - {alertname: CuwhyRepairs, eval_time: 15m}
      - alertname: CuwhyRecordsDropped
        eval_time: 21m
        exp_alerts:
          - exp_labels: {instance: n1, source: job, kind: other, severity: warning}
            exp_annotations: {summary: The log of job on n1 is losing other records}
      - alertname: CuwhyRepairs
        eval_time: 21m
        exp_alerts:
          - exp_labels: {instance: n1, source: job, rewrite: pad, severity: info}
            exp_annotations: {summary: job on n1 depends on --fix=pad}
