telemetry:
  enabled: false

nux:
  enabled: false

# Steps log through Dagster's event log. Capturing their stdout too would start processes for every run.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

concurrency:
  runs:
    max_concurrent_runs: 4
