version: "2"
run:
  timeout: 20m
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, misspell, modernize, nilerr, nolintlint, revive, rowserrcheck, unconvert, usestdlibvars, wastedassign]
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    depguard:
      rules:
        proto:
          files: ["**/proto/**"]
          deny:
            - {pkg: github.com/weaver/weaver/sdk, desc: the wire contract stands alone}
            - {pkg: github.com/weaver/weaver/host, desc: the wire contract stands alone}
            - {pkg: github.com/weaver/weaver/plugins, desc: the wire contract stands alone}
        sdk:
          files: ["**/sdk/**"]
          deny:
            - {pkg: github.com/weaver/weaver/host, desc: vendors build on the SDK alone}
            - {pkg: github.com/weaver/weaver/plugins, desc: vendors build on the SDK alone}
            - {pkg: github.com/gin-gonic/gin, desc: the SDK stays light}
            - {pkg: gorm.io, desc: the SDK stays light}
            - {pkg: go.opentelemetry.io, desc: the host does the tracing}
            - {pkg: github.com/mattn/go-sqlite3, desc: the SDK needs no cgo}
        plugins:
          files: ["**/plugins/**"]
          deny:
            - {pkg: github.com/weaver/weaver/host, desc: built-in plugins use only the public SDK}
            - {pkg: github.com/weaver/weaver/proto, desc: built-in plugins use only the public SDK}
        plugins-apart:
          files: ["**/plugins/**", "!$test"]
          deny:
            - {pkg: github.com/weaver/weaver/plugins, desc: plugins do not import each other}
        host:
          files: ["**/host/**"]
          deny:
            - {pkg: github.com/weaver/weaver/plugins, desc: plugins run out of process}
            - {pkg: charm.land/fantasy, desc: model SDKs belong in provider plugins}
            - {pkg: github.com/github/copilot-sdk, desc: model SDKs belong in provider plugins}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/weaver/weaver]
