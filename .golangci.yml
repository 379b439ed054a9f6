version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gochecknoinits
    - gocritic
    - misspell
    - nilerr
    - noctx
    - nolintlint
    - revive
    - rowserrcheck
    - thelper
    - unconvert
  settings:
    staticcheck:
      # QF1008 would shorten table.TableName.String() to table.String(), which misleads.
      checks: [all, -ST1000, -ST1003, -ST1016, -ST1020, -ST1021, -ST1022, -QF1008]
    thelper:
      test:
        begin: false
      tb:
        name: false
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: error-return
        - name: error-strings
        - name: indent-error-flow
        - name: package-comments
        - name: unused-parameter
        - name: var-naming
    # Each folder may import only what is listed for it. docs/internals/architecture.md gives the reasons.
    depguard:
      rules:
        public-types:
          files:
            - "${base-path}/*.go"
            - "${base-path}/diff/**"
            - "!$test"
          allow:
            - $gostd
            - golang.org/x
            - github.com/rowproof/rowproof$
            - github.com/rowproof/rowproof/diff
            - github.com/rowproof/rowproof/internal/history/gtid
            - github.com/rowproof/rowproof/internal/sql/mysqltext
            - github.com/rowproof/rowproof/internal/sql/sqltext
        leaves:
          files:
            - "${base-path}/internal/base/**"
            - "${base-path}/internal/history/**"
            - "${base-path}/internal/rows/**"
            - "${base-path}/internal/sql/**"
            - "${base-path}/internal/store/**"
            - "!${base-path}/internal/store/local/**"
            - "!${base-path}/internal/store/s3/**"
            - "!${base-path}/internal/store/storetest/**"
            - "!$test"
          allow:
            - $gostd
            - golang.org/x
            - github.com/zeebo/xxh3
            - github.com/rowproof/rowproof$
            - github.com/rowproof/rowproof/diff
            - github.com/rowproof/rowproof/internal/base
            - github.com/rowproof/rowproof/internal/history
            - github.com/rowproof/rowproof/internal/rows
            - github.com/rowproof/rowproof/internal/sql
            - github.com/rowproof/rowproof/internal/store$
        local:
          files:
            - "${base-path}/internal/store/local/**"
            - "!$test"
          allow:
            - $gostd
            - golang.org/x
            - github.com/gofrs/flock
            - github.com/rowproof/rowproof/internal/base
            - github.com/rowproof/rowproof/internal/history
            - github.com/rowproof/rowproof/internal/rows
            - github.com/rowproof/rowproof/internal/sql
            - github.com/rowproof/rowproof/internal/store$
        # A cloud's SDK stays in its own package.
        s3:
          files:
            - "${base-path}/internal/store/s3/**"
            - "!$test"
          allow:
            - $gostd
            - golang.org/x
            - github.com/aws
            - github.com/rowproof/rowproof/internal/base
            - github.com/rowproof/rowproof/internal/history
            - github.com/rowproof/rowproof/internal/rows
            - github.com/rowproof/rowproof/internal/sql
            - github.com/rowproof/rowproof/internal/store$
        gcs:
          files:
            - "${base-path}/cloud/gcs/**"
            - "!$test"
          allow:
            - $gostd
            - cloud.google.com/go
            - google.golang.org/api
            - github.com/googleapis/gax-go
            - github.com/rowproof/rowproof/internal/store$
        azure:
          files:
            - "${base-path}/cloud/azure/**"
            - "!$test"
          allow:
            - $gostd
            - github.com/Azure/azure-sdk-for-go
            - github.com/rowproof/rowproof/internal/store$
        # A format takes only the manifest's types from baseline.
        format:
          files:
            - "${base-path}/internal/format/**"
            - "!$test"
          allow:
            - $gostd
            - golang.org/x
            - github.com/klauspost/compress
            - github.com/andybalholm/brotli
            - github.com/parquet-go
            - github.com/pierrec/lz4
            - github.com/RoaringBitmap/roaring
            - github.com/twmb/avro
            - github.com/zeebo/xxh3
            - github.com/rowproof/rowproof$
            - github.com/rowproof/rowproof/diff
            - github.com/rowproof/rowproof/baseline
            - github.com/rowproof/rowproof/internal/base
            - github.com/rowproof/rowproof/internal/history
            - github.com/rowproof/rowproof/internal/rows
            - github.com/rowproof/rowproof/internal/sql
            - github.com/rowproof/rowproof/internal/store$
            - github.com/rowproof/rowproof/internal/format
        mysql:
          files:
            - "${base-path}/internal/mysql/**"
            - "${base-path}/consistency/**"
            - "!$test"
          allow:
            - $gostd
            - golang.org/x
            - github.com/zeebo/xxh3
            - github.com/klauspost/compress
            - github.com/go-mysql-org/go-mysql
            - github.com/go-sql-driver/mysql
            - github.com/rowproof/rowproof$
            - github.com/rowproof/rowproof/diff
            - github.com/rowproof/rowproof/internal/base
            - github.com/rowproof/rowproof/internal/history
            - github.com/rowproof/rowproof/internal/mysql
            - github.com/rowproof/rowproof/internal/rows
            - github.com/rowproof/rowproof/internal/sql
        engine:
          files:
            - "${base-path}/internal/engine/**"
            - "!$test"
          allow:
            - $gostd
            - golang.org/x
            - github.com/jackc/pgx
            - github.com/trinodb/trino-go-client
            - modernc.org/sqlite
            - github.com/rowproof/rowproof$
            - github.com/rowproof/rowproof/diff
            - github.com/rowproof/rowproof/internal/base
            - github.com/rowproof/rowproof/internal/history
            - github.com/rowproof/rowproof/internal/rows
            - github.com/rowproof/rowproof/internal/sql
            - github.com/rowproof/rowproof/internal/store$
            - github.com/rowproof/rowproof/internal/engine
        source:
          files:
            - "${base-path}/internal/source/**"
            - "!$test"
          allow:
            - $gostd
            - golang.org/x
            - github.com/rowproof/rowproof$
            - github.com/rowproof/rowproof/diff
            - github.com/rowproof/rowproof/baseline
            - github.com/rowproof/rowproof/internal/base
            - github.com/rowproof/rowproof/internal/history
            - github.com/rowproof/rowproof/internal/rows
            - github.com/rowproof/rowproof/internal/sql
            - github.com/rowproof/rowproof/internal/store
            - github.com/rowproof/rowproof/internal/engine
            - github.com/rowproof/rowproof/internal/format
            - github.com/rowproof/rowproof/internal/mysql
            - github.com/rowproof/rowproof/internal/source
        # It takes the types of facts from verdict.
        compare:
          files:
            - "${base-path}/internal/compare/**"
            - "!$test"
          allow:
            - $gostd
            - golang.org/x
            - github.com/zeebo/xxh3
            - github.com/rowproof/rowproof$
            - github.com/rowproof/rowproof/diff
            - github.com/rowproof/rowproof/internal/base
            - github.com/rowproof/rowproof/internal/compare
            - github.com/rowproof/rowproof/internal/history
            - github.com/rowproof/rowproof/internal/rows
            - github.com/rowproof/rowproof/internal/sql
            - github.com/rowproof/rowproof/internal/verdict
        # It does no I/O.
        verdict:
          files:
            - "${base-path}/internal/verdict/**"
            - "!$test"
          allow:
            - cmp
            - errors
            - fmt
            - maps
            - math
            - slices
            - strconv
            - strings
            - time
            - github.com/rowproof/rowproof$
            - github.com/rowproof/rowproof/diff
            - github.com/rowproof/rowproof/internal/base/figure
            - github.com/rowproof/rowproof/internal/base/shell
            - github.com/rowproof/rowproof/internal/history
            - github.com/rowproof/rowproof/internal/sql/pattern
        repair:
          files:
            - "${base-path}/internal/repair/**"
            - "!$test"
          allow:
            - $gostd
            - golang.org/x
            - github.com/rowproof/rowproof$
            - github.com/rowproof/rowproof/diff
            - github.com/rowproof/rowproof/internal/base
            - github.com/rowproof/rowproof/internal/history
            - github.com/rowproof/rowproof/internal/rows
            - github.com/rowproof/rowproof/internal/sql
            - github.com/rowproof/rowproof/internal/store$
            - github.com/rowproof/rowproof/internal/compare$
        baseline:
          files:
            - "${base-path}/baseline/**"
            - "!$test"
          allow:
            - $gostd
            - golang.org/x
            - github.com/rowproof/rowproof$
            - github.com/rowproof/rowproof/diff
            - github.com/rowproof/rowproof/internal/base
            - github.com/rowproof/rowproof/internal/history
            - github.com/rowproof/rowproof/internal/rows
            - github.com/rowproof/rowproof/internal/sql
            - github.com/rowproof/rowproof/internal/store$
            - github.com/rowproof/rowproof/internal/format
            - github.com/rowproof/rowproof/internal/mysql
            - github.com/rowproof/rowproof/internal/source/locate
        restore:
          files:
            - "${base-path}/restore/**"
            - "!$test"
          allow:
            - $gostd
            - github.com/rowproof/rowproof$
            - github.com/rowproof/rowproof/diff
            - github.com/rowproof/rowproof/baseline
            - github.com/rowproof/rowproof/internal/base
            - github.com/rowproof/rowproof/internal/rows
            - github.com/rowproof/rowproof/internal/sql
            - github.com/rowproof/rowproof/internal/store$
            - github.com/rowproof/rowproof/internal/format/snapshot
            - github.com/rowproof/rowproof/internal/mysql/conn
            - github.com/rowproof/rowproof/internal/mysql/load
            - github.com/rowproof/rowproof/internal/source/locate
        writes:
          list-mode: lax
          files:
            - "$all"
            - "!${base-path}/restore/**"
            - "!${base-path}/internal/mysql/load/**"
          deny:
            - pkg: github.com/rowproof/rowproof/internal/mysql/load
              desc: only restore writes to a server
        # It reaches a side only through the interfaces in rows. From export and lake it takes their options, and it writes records.
        verify:
          files:
            - "${base-path}/verify/**"
            - "!$test"
          allow:
            - $gostd
            - golang.org/x
            - github.com/rowproof/rowproof$
            - github.com/rowproof/rowproof/diff
            - github.com/rowproof/rowproof/baseline
            - github.com/rowproof/rowproof/internal/base
            - github.com/rowproof/rowproof/internal/history
            - github.com/rowproof/rowproof/internal/rows
            - github.com/rowproof/rowproof/internal/sql
            - github.com/rowproof/rowproof/internal/store$
            - github.com/rowproof/rowproof/internal/compare$
            - github.com/rowproof/rowproof/internal/format/export
            - github.com/rowproof/rowproof/internal/format/lake
            - github.com/rowproof/rowproof/internal/format/layout
            - github.com/rowproof/rowproof/internal/format/record
            - github.com/rowproof/rowproof/internal/repair
            - github.com/rowproof/rowproof/internal/source
            - github.com/rowproof/rowproof/internal/verdict
        # They import only the report's types, and each other.
        views:
          files:
            - "${base-path}/internal/app/report/**"
            - "${base-path}/internal/app/metrics/**"
            - "!$test"
          allow:
            - $gostd
            - golang.org/x
            - github.com/mattn/go-runewidth
            - github.com/prometheus
            - github.com/rowproof/rowproof$
            - github.com/rowproof/rowproof/diff
            - github.com/rowproof/rowproof/internal/app/report
            - github.com/rowproof/rowproof/internal/base/figure
            - github.com/rowproof/rowproof/internal/rows/caveat
            - github.com/rowproof/rowproof/internal/verdict
        app:
          files:
            - "${base-path}/internal/app/**"
            - "!${base-path}/internal/app/cli/**"
            - "!${base-path}/internal/app/metrics/**"
            - "!${base-path}/internal/app/report/**"
            - "!$test"
          allow:
            - $gostd
            - golang.org/x
            - github.com/zeebo/xxh3
            - go.yaml.in/yaml
            - github.com/rowproof/rowproof$
            - github.com/rowproof/rowproof/diff
            - github.com/rowproof/rowproof/baseline
            - github.com/rowproof/rowproof/verify
            - github.com/rowproof/rowproof/internal/app
            - github.com/rowproof/rowproof/internal/base
            - github.com/rowproof/rowproof/internal/compare
            - github.com/rowproof/rowproof/internal/engine
            - github.com/rowproof/rowproof/internal/format
            - github.com/rowproof/rowproof/internal/history
            - github.com/rowproof/rowproof/internal/mysql
            - github.com/rowproof/rowproof/internal/rows
            - github.com/rowproof/rowproof/internal/source
            - github.com/rowproof/rowproof/internal/sql
            - github.com/rowproof/rowproof/internal/store
            - github.com/rowproof/rowproof/internal/verdict
        # Flags and terminals stay here.
        cli:
          files:
            - "${base-path}/internal/app/cli/**"
            - "${base-path}/cmd/**"
            - "!$test"
          allow:
            - $gostd
            - golang.org/x
            - github.com/spf13
            - github.com/vbauerster/mpb
            - github.com/rowproof/rowproof$
            - github.com/rowproof/rowproof/diff
            - github.com/rowproof/rowproof/baseline
            - github.com/rowproof/rowproof/cloud
            - github.com/rowproof/rowproof/consistency
            - github.com/rowproof/rowproof/restore
            - github.com/rowproof/rowproof/verify
            - github.com/rowproof/rowproof/internal/app
            - github.com/rowproof/rowproof/internal/base
            - github.com/rowproof/rowproof/internal/compare$
            - github.com/rowproof/rowproof/internal/mysql/conn
            - github.com/rowproof/rowproof/internal/rows/caveat
            - github.com/rowproof/rowproof/internal/source/locate
            - github.com/rowproof/rowproof/internal/sql/zones
            - github.com/rowproof/rowproof/internal/store
            - github.com/rowproof/rowproof/internal/verdict
        # A package in a new folder imports nothing of ours until the folder has a rule.
        unlisted:
          files:
            - "$all"
            - "!${base-path}/*.go"
            - "!${base-path}/{baseline,bench,cloud/azure,cloud/gcs,cmd,consistency,diff,restore,verify}/**"
            - "!${base-path}/internal/{app,base,compare,dev,engine,format,history,mysql,repair,rows,source,sql,store,verdict}/**"
            - "!$test"
          allow:
            - $gostd
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
