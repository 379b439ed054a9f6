// Package rowproof has the types that the module's other packages share: a
// table, its rows and their digest, a position in a server's history, and limits on a run.
//
// The work is done by these:
//
//   - [github.com/rowproof/rowproof/consistency] fingerprints a MySQL table, or rows of your own.
//   - [github.com/rowproof/rowproof/baseline] writes a Parquet snapshot.
//   - [github.com/rowproof/rowproof/verify] proves a snapshot, and compares any two sides.
//   - [github.com/rowproof/rowproof/restore] loads a snapshot into a server, and proves the result.
//   - [github.com/rowproof/rowproof/diff] has the options of a comparison, and its report.
//
// A folder may be s3://bucket/prefix. [github.com/rowproof/rowproof/cloud/gcs] and
// [github.com/rowproof/rowproof/cloud/azure] add gs:// and az://.
//
// Later versions may add fields to any struct, so name the fields in a literal.
package rowproof
