# How staging differs: dogwood --config staging.yaml check
agents:
  - id: support
    budget: {max_calls: 50}
audit: {record_results: true}
