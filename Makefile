BUF := npx --yes @bufbuild/buf@1.76.0
GOLANGCI_LINT := .tools/golangci-lint
GOLANGCI_LINT_VERSION := v2.15.0

.PHONY: build run test lint generate console clean

build: ## Build weaver and its plugins into bin/
	go build -ldflags=-s -o bin/ ./cmd/...

run: build ## Serve the sample workspace
	bin/weaver serve

# Some tests build programs, which the test cache cannot see: hence -count=1.
test: ## Run all tests with the race detector
	go test -race -count=1 -timeout 15m ./...

lint: $(GOLANGCI_LINT)
	go vet ./...
	$(GOLANGCI_LINT) run

$(GOLANGCI_LINT):
	GOFLAGS= GOBIN=$(CURDIR)/.tools go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

generate: ## Regenerate the plugin protocol's code; needs Node.js
	cd proto && $(BUF) generate

console: ## Type-check, lint and rebuild the console's committed bundle; needs Node.js
	cd host/console/web && npm ci && npm run check && npm run build

clean:
	rm -rf bin dist .tools
