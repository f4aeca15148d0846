# A Weaver configuration; docs/configuration.md lists every key.
# ${NAME} reads the environment, and relative paths start at this file's folder.

listen: 127.0.0.1:8080
dataDir: ./data

auth:
  tokens:
    # "*" is every permission within the tenant. An operator may also act on the host.
    - {token: "${WEAVER_TOKEN}", actor: admin, tenant: default, permissions: ["*"], operator: true}
  # Let people in with the tokens that Elsa gives them, and say what their roles may do.
  # elsa: {signingKey: "${ELSA_SIGNING_KEY}"}
  # roles:
  #   Author: ["ai:capabilities:view", "ai:tools:view", "ai:chat", "ai:proposals:view"]

tenants:
  default:
    # A folder of Elsa's JSON files, or a live server.
    source: {folder: ./workspace}
    # source: {elsa: {url: "https://elsa.example.com/elsa/api", apiKey: "${ELSA_API_KEY}"}}

    # Reading is on from the start. Proposals are off until they are enabled, here or by an admin.
    enable: [proposals]

# Export traces over OTLP/HTTP. See docs/operations.md, also for /metrics.
# tracing:
#   endpoint: http://127.0.0.1:4318
#   headers: {authorization: "Bearer ${COLLECTOR_TOKEN}"}
#   sampleRatio: 1

# External MCP servers as tool families, each off until an admin enables it. See docs/mcp.md.
# mcpServers:
#   wiki:
#     url: https://wiki.example.com/mcp          # or: command, args, env
#     headers: {Authorization: "Bearer ${WIKI_TOKEN}"}
#     readOnlyTools: [search, read_page]         # the allow-list
#     agents: [instance-diagnostics]             # only these agents get the tools

# Chat needs a model; tools, proposals and MCP work without one. See docs/models.md.
# model:
#   provider: byok
#   name: your-model
#   settings: {api: openai-compatible, baseUrl: "http://127.0.0.1:11434/v1"}

# These are the defaults; docs/limits.md has the rest.
# limits:
#   callsPerMinute: 6000        # for each actor; 0 is no limit
#   maxBodyBytes: 8388608
#   bodyTimeout: 1m             # for a request to arrive
#   maxRequests: 2000           # under way, for each tenant
#   maxPendingBytes: 33554432   # the bodies of those together
