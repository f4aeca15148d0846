BUF := npx --yes @bufbuild/buf@1.76.0
GOLANGCI_LINT_VERSION := 2.12.2
GOLANGCI_LINT_DIR := .tools/golangci-lint-$(GOLANGCI_LINT_VERSION)
GOLANGCI_LINT := $(GOLANGCI_LINT_DIR)/bin/golangci-lint
PEER := .tools/peer/node_modules/n8n-mcp
# Gin's MessagePack support, which Weaver does not use, is an eighth of the host.
TAGS := -tags=nomsgpack

.PHONY: build run dist test bench bench-speed bench-parts lint generate console clean

build: ## Build weaver and its plugins into bin/
	go build $(TAGS) -ldflags=-s -o bin/ ./cmd/...

run: build ## Serve the sample workspace
	bin/weaver serve

# The archive is named after the version that Go recorded in the program.
dist: ## Build a release archive for this system, with checksums, into dist/
	rm -rf dist && mkdir -p dist/stage/configs
	go build $(TAGS) -buildvcs=auto -ldflags=-s -o dist/stage/bin/ ./cmd/...
	cp -R README.md CHANGELOG.md docs dist/stage
	cp configs/weaver.example.yaml configs/weaver.service dist/stage/configs
	chmod -R u=rwX,go=rX dist/stage
	cd dist && name=weaver_$$(stage/bin/weaver version | cut -d ' ' -f 3)_$$(go env GOOS)_$$(go env GOARCH) && mv stage $$name && \
		tar --owner=0 --group=0 --numeric-owner -czf $$name.tar.gz $$name && rm -r $$name && sha256sum $$name.tar.gz > SHA256SUMS

# Some tests build programs, which the test cache cannot see: hence -count=1.
test: ## Run all tests with the race detector
	go test -race -count=1 -timeout 15m ./...

bench: bench-speed bench-parts ## Measure all that docs/performance.md reports

# PART='floor|peer' picks rows of the table, and BENCHFLAGS=-quick makes fewer calls.
bench-speed: $(PEER)
	GOFLAGS="$$(go env GOFLAGS) $(TAGS)" go test ./cmd/internal/e2e -run '^$$' -bench 'Speed/($(PART))' -benchtime 1x -timeout 1h $(BENCHFLAGS)

bench-parts:
	go test -run '^$$' -bench Workflows -cpu 1 ./host/redact
	go test -run '^$$' -bench 'ServeAfterKill|FirstToken' ./cmd/internal/e2e
	go test -p 1 -run '^$$' -bench 'ConcurrentTurns|FirstSync' -benchtime 1x ./cmd/internal/e2e ./host/source/elsa

# The peer's own choice of better-sqlite3 needs a later Node.js than 20, and without it the peer is slower.
$(PEER):
	mkdir -p .tools/peer
	echo '{"dependencies": {"n8n-mcp": "2.87.0"}, "overrides": {"better-sqlite3": "^12"}}' > .tools/peer/package.json
	cd .tools/peer && npm install --no-audit --no-fund

lint: $(GOLANGCI_LINT)
	go vet ./...
	$(GOLANGCI_LINT) run

# conda-forge's build saves the minutes that compiling the linter takes.
$(GOLANGCI_LINT):
ifneq ($(shell command -v micromamba),)
	micromamba create --yes --quiet --prefix $(CURDIR)/$(GOLANGCI_LINT_DIR) --channel conda-forge golangci-lint=$(GOLANGCI_LINT_VERSION)
else
	GOFLAGS= GOBIN=$(CURDIR)/$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION)
endif

generate: ## Regenerate the plugin protocol's code; needs Node.js
	cd proto && $(BUF) generate

console: ## Type-check, lint and rebuild the console's committed bundle; needs Node.js
	cd host/console/web && npm ci && npm run check && npm run build

clean:
	rm -rf bin dist .tools
