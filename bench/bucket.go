package main

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7"

	"github.com/rowproof/rowproof/baseline"
	"github.com/rowproof/rowproof/internal/base/work"
	"github.com/rowproof/rowproof/internal/dev/testserver"
)

const (
	// bucketFiles are read, and writtenTables written.
	bucketFiles, bucketCommits = 5000, 500
	writtenTables              = 2000
)

// bucket runs each job on a bucket that is far away, and on the same bucket with no delay.
func (b *bench) bucket(ctx context.Context) error {
	if err := b.writeSmallFiles(ctx); err != nil {
		return err
	}
	s3, err := testserver.LaunchS3(ctx)
	if err != nil {
		return err
	}
	defer s3.Stop()
	if err := upload(ctx, s3, filepath.Join(b.dir, "bucket")); err != nil {
		return err
	}
	// Both ways lead through a proxy, whose work shares the cores.
	near, err := testserver.Away(ctx, s3.Addr, 0)
	if err != nil {
		return err
	}
	defer near.Close()
	far, err := testserver.Away(ctx, s3.Addr, farTrip)
	if err != nil {
		return err
	}
	defer far.Close()

	both := func(name, command, want string) comparison {
		return comparison{
			ours: &job{name: name, command: withBucketAt(far.Addr) + command, want: want},
			peer: &job{name: "The same with no delay", command: withBucketAt(near.Addr) + command, want: want},
		}
	}
	const root = "s3://" + testserver.Bucket + "/"
	const verify = "rowproof verify --threads 2 --format json " + root
	rows := fmt.Sprintf(`"no-source"[^}]*"rows": ?%d\b`, 10*bucketFiles)
	all := []comparison{
		both("`verify`, a snapshot of 5,000 tables", "rowproof verify --threads 2 "+root+"tables", "^match: 5,000 tables"),
		both("`verify`, a snapshot's table of 5,000 files", "rowproof verify --threads 2 "+root+"files", "^match: 1 table, 5,000 rows"),
		both("`verify`, a folder of 5,000 files", verify+"plain", rows),
		both("`verify`, Delta, 5,000 files in 500 commits", verify+"delta", rows),
		both("`verify`, Iceberg, 5,000 files in 500 commits", verify+"iceberg", rows),
		both("`baseline` of 2,000 tables", "rowproof baseline --threads 2 dump-written "+root+"out-$(date +%s)-$$", "v3:"),
	}
	all = slices.DeleteFunc(all, func(c comparison) bool { return !b.wants(c.ours.name) })
	if err := b.measure(ctx, jobsOf(all)...); err != nil {
		return err
	}
	printComparisons(fmt.Sprintf("A bucket %s away", farTrip), all)
	return nil
}

// withBucketAt starts a command whose environment has none of the user's own settings, which could lead to another host.
func withBucketAt(addr string) string {
	command := `env -i PATH="$PATH" `
	settings := testserver.S3Settings(addr)
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		command += name + "=" + settings[name] + " "
	}
	return command
}

// writeSmallFiles fills the folder that is to be uploaded.
func (b *bench) writeSmallFiles(ctx context.Context) error {
	for folder, size := range map[string]struct{ tables, rows int }{"dump-tables": {bucketFiles, 10}, "dump-files": {1, bucketFiles}, "dump-written": {writtenTables, 10}} {
		if err := b.writeDump(folder, size.tables, size.rows); err != nil {
			return err
		}
	}
	if err := b.write("delta.py", deltaScript); err != nil {
		return err
	}
	_, err := b.shell(ctx, fmt.Sprintf(`set -e; mkdir bucket; cd bucket
		rowproof baseline ../dump-tables tables
		icebergwriter small-files iceberg %d %d
		cp -rl iceberg/data plain
		cp -rl plain delta; "$ROWPROOF_TEST_DELTALAKE" ../delta.py delta %[2]d`, bucketFiles, bucketCommits))
	if err != nil {
		return err
	}
	// The command has no flag for files as small as a row.
	_, err = baseline.Create(ctx, filepath.Join(b.dir, "dump-files"), filepath.Join(b.dir, "bucket", "files"), baseline.Options{PartSize: 1})
	return err
}

// writeDump writes a dump as mydumper would, since a server takes minutes to make so many tables.
func (b *bench) writeDump(folder string, tables, rows int) error {
	const header = "/*!40101 SET NAMES binary*/;\n/*!40103 SET TIME_ZONE='+00:00' */;\n"
	var values []string
	for id := range rows {
		values = append(values, fmt.Sprintf(`(%d,"row %[1]d")`, id))
	}
	files := map[string]string{"metadata": "Started dump at: 2026-01-01 00:00:00\nFinished dump at: 2026-01-01 00:00:00\n"}
	for i := range tables {
		files[fmt.Sprintf("small.t%d-schema.sql", i)] = header + fmt.Sprintf("CREATE TABLE `t%d` (\n  `id` int NOT NULL,\n  `name` varchar(20),\n  PRIMARY KEY (`id`)\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;\n", i)
		files[fmt.Sprintf("small.t%d.sql", i)] = header + fmt.Sprintf("INSERT INTO `t%d` VALUES\n%s;\n", i, strings.Join(values, ",\n"))
	}
	if err := os.Mkdir(filepath.Join(b.dir, folder), 0o700); err != nil {
		return err
	}
	for name, text := range files {
		if err := b.write(filepath.Join(folder, name), text); err != nil {
			return err
		}
	}
	return nil
}

func upload(ctx context.Context, s3 *testserver.S3, dir string) error {
	const atOnce = 8
	var names []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	})
	if err != nil {
		return err
	}
	return work.Each(ctx, atOnce, len(names), func(ctx context.Context, i int) error {
		_, err := s3.Client.FPutObject(ctx, testserver.Bucket, names[i], filepath.Join(dir, names[i]), minio.PutObjectOptions{})
		return err
	})
}
