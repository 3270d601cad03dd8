# What compose.yaml merges over the workspace's dogwood.yaml.
server:
  listen: 0.0.0.0:8484
# Without auth, a gateway listens only on its own container's loopback.
# For an identity provider, replace secret_env with issuer and jwks_url.
auth:
  jwt: {secret_env: JWT_SECRET, audience: dogwood}
state:
  url: "redis://:${VALKEY_PASSWORD}@valkey:6379"
audit:
  archive: s3://logs/dogwood
