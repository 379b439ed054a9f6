.PHONY: build dist dist-check demo demo-cdc test test-all test-mariadb test-race test-busy test-week bench lint

# Without .git of its own, as in a source archive, git would describe some outer repository.
VERSION := $(shell test -e .git && git describe --tags --match 'v[0-9]*' --always --dirty)
SOURCE_DATE_EPOCH ?= $(shell test -e .git && git log -1 --format=%ct)
TARGETS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
STAMP = -X github.com/rowproof/rowproof/internal/app/cli.stamp=$(VERSION)

# The tag drops the part of Google's client that only gRPC uses, a fifth of the program.
build:
	CGO_ENABLED=0 go build -tags disable_grpc_modules -ldflags '$(STAMP)' -o bin/rowproof ./cmd/rowproof

# With the flags of the targets, the packer shares its compiled packages with one of them.
dist:
	@CGO_ENABLED=0 go run -trimpath ./internal/dev/dist -version '$(VERSION)' -ldflags '$(STAMP)' -time '$(or $(SOURCE_DATE_EPOCH),0)' $(TARGETS)

dist-check:
	@sh scripts/dist-check.sh

demo: build
	@sh scripts/demo.sh

demo-cdc: build
	@sh scripts/demo-cdc.sh

test:
	@sh scripts/test.sh

test-all:
	@sh scripts/test.sh all

# The tests of what MariaDB does in its own way: positions, its log, its locks and its catalog.
MARIADB_TESTS := ALiveZooKeeps|UnderWritesAllTables|ATableThatDDLTears|AResumedSnapshot|AcrossReadViews|ABusyTableAlwaysMatches|OneWrongCellInABusyTable|TheVerdictFollowsThePosition|WhatASessionCanDo|ACascade|ARandomWeek|DDLThatChangesNoValue|EveryTypeAsAKey|AReplicaAsTheSource|TheLockThatMariaDBKeeps|ADelayedReplica|ACopyIsJudged|LastNightsExport

test-mariadb:
	@sh scripts/test.sh mariadb -run '$(MARIADB_TESTS)' ./baseline ./verify ./internal/mysql/guard

RACE ?= ./...

test-race:
	@CGO_ENABLED=1 sh scripts/test.sh -race -p 2 $(RACE)

test-busy:
	@ROWPROOF_TEST_ROUNDS=200 sh scripts/test.sh all -v -timeout 2h -run 'AlwaysMatches|AlwaysNamed' ./verify

test-week:
	@ROWPROOF_TEST_ROUNDS=500 sh scripts/test.sh all -v -timeout 3h -run TestARandomWeek ./verify

bench: build
	@sh scripts/bench.sh -chart docs/reference/performance.svg $(BENCH)

# The writer of Iceberg tables is a module of its own.
lint:
	@dir=$$(sh scripts/install.sh lint-2.12.2 golangci-lint=2.12.2) && "$$dir/golangci-lint" run && cd internal/dev/icebergwriter && "$$dir/golangci-lint" run
