.PHONY: build demo test test-all lint

build:
	CGO_ENABLED=0 go build -o bin/rowproof ./cmd/rowproof

demo: build
	@sh scripts/demo.sh

test:
	@sh scripts/test.sh

test-all:
	@sh scripts/test.sh all

lint:
	@dir=$$(sh scripts/install.sh lint-2.12.2 golangci-lint=2.12.2) && "$$dir/golangci-lint" run
