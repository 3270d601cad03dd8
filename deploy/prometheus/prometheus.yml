global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  # DogwoodDown looks for this job's name.
  - job_name: dogwood
    static_configs:
      - targets: ["gateway-1:8484", "gateway-2:8484"]
