self-hosted-runner:
  labels: [mali, vivante, intel, nvidia, jetson]
