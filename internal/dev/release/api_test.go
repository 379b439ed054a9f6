package release_test

import (
	"fmt"
	"go/ast"
	"go/doc"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/dev/fixture"
)

const module = "github.com/rowproof/rowproof"

func goList(t *testing.T, args ...string) []string {
	list := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...)
	list.Dir, list.Stderr = fixture.Path("."), os.Stderr
	out, err := list.Output()
	require.NoError(t, err)
	return strings.Fields(string(out))
}

// public gives the packages that another module can import.
func public(t *testing.T) []string {
	return slices.DeleteFunc(goList(t, "-f", `{{if ne .Name "main"}}{{.ImportPath}}{{end}}`, "./..."), func(path string) bool { return strings.Contains(path, "/internal/") })
}

// shape prints a type without the names of parameters, which are free to change.
func shape(typ types.Type) string {
	signature, is := typ.(*types.Signature)
	if !is {
		return types.TypeString(typ, func(p *types.Package) string { return strings.TrimPrefix(p.Path(), "github.com/rowproof/") })
	}
	list := func(tuple *types.Tuple) string {
		var all []string
		for v := range tuple.Variables() {
			all = append(all, shape(v.Type()))
		}
		return "(" + strings.Join(all, ", ") + ")"
	}
	return "func" + list(signature.Params()) + map[bool]string{true: "..."}[signature.Variadic()] + " " + list(signature.Results())
}

func describe(object types.Object) (lines []string) {
	name := object.Pkg().Name() + "." + object.Name()
	switch object := object.(type) {
	case *types.Const:
		if strings.HasSuffix(name, "Version") && !strings.Contains(name, "Reason") { // these may rise
			return []string{name + " const " + shape(object.Type())}
		}
		return []string{fmt.Sprint(name, " const ", shape(object.Type()), " = ", object.Val().ExactString())}
	case *types.TypeName:
	default:
		return []string{name + " " + shape(object.Type())}
	}
	named := object.Type().(*types.Named)
	for method := range named.Methods() {
		if method.Exported() {
			lines = append(lines, fmt.Sprint(name, ".", method.Name(), " method of ", shape(method.Signature().Recv().Type()), " ", shape(method.Type())))
		}
	}
	fields, isStruct := named.Underlying().(*types.Struct)
	if !isStruct {
		return append(lines, name+" type "+shape(named.Underlying()))
	}
	for field := range fields.Fields() {
		if field.Exported() {
			lines = append(lines, fmt.Sprint(name, ".", field.Name(), map[bool]string{false: " field ", true: " embedded "}[field.Embedded()], shape(field.Type())))
		}
	}
	return append(lines, name+" type struct")
}

func TestTheGoAPIIsAsReleased(t *testing.T) {
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(goList(t, "-export", "-f", "{{.Export}}", path)[0])
	})
	var lines []string
	for _, path := range public(t) {
		pkg, err := compiled.Import(path)
		require.NoError(t, err)
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				lines = append(lines, describe(object)...)
			}
		}
	}
	for _, line := range lines {
		assert.NotContains(t, line, "/internal/", "a caller could not name this type")
	}
	fixture.Released(t, "api.txt", lines)
}

func TestEachExportHasACommentAndEachFunctionAnExample(t *testing.T) {
	for _, path := range public(t) {
		names, err := filepath.Glob(filepath.Join(fixture.Path("."+strings.TrimPrefix(path, module)), "*.go"))
		require.NoError(t, err)
		positions, files := token.NewFileSet(), []*ast.File{}
		for _, name := range names {
			file, err := parser.ParseFile(positions, name, nil, parser.ParseComments)
			require.NoError(t, err)
			files = append(files, file)
		}
		pkg, err := doc.NewFromFiles(positions, files, path)
		require.NoError(t, err)
		assert.NotEmpty(t, pkg.Doc, path)

		functions, values := pkg.Funcs, slices.Concat(pkg.Consts, pkg.Vars)
		for _, typ := range pkg.Types {
			assert.NotEmpty(t, typ.Doc, typ.Name)
			functions, values = append(functions, typ.Funcs...), slices.Concat(values, typ.Consts, typ.Vars)
			for _, method := range typ.Methods {
				assert.NotEmpty(t, method.Doc, "%s.%s", typ.Name, method.Name)
			}
		}
		for _, value := range values {
			assert.NotEmpty(t, value.Doc, value.Names)
		}
		for _, function := range functions {
			assert.NotEmpty(t, function.Doc, function.Name)
			assert.True(t, slices.ContainsFunc(function.Examples, func(e *doc.Example) bool { return e.Output != "" }), "%s.%s has no example that runs", pkg.Name, function.Name)
		}
	}
}

func TestAChecksumCompilesNoFormatNoCloudAndNoCommandLine(t *testing.T) {
	needed := goList(t, "-deps", module+"/consistency")
	require.Contains(t, needed, "github.com/go-sql-driver/mysql")
	for _, path := range needed {
		assert.NotRegexp(t, "parquet|aws|minio|spf13|prometheus|pgx|sqlite|trino", path)
	}
}

func TestAProgramLinksOnlyTheCloudsThatItAsksFor(t *testing.T) {
	sdks := map[string]string{"cloud.google.com/go/storage": module + "/cloud/gcs", "github.com/Azure/azure-sdk-for-go/sdk/azcore": module + "/cloud/azure"}
	for _, path := range public(t) {
		needed := goList(t, "-deps", path)
		for sdk, owner := range sdks {
			assert.Equal(t, path == owner, slices.Contains(needed, sdk), "whether %s links %s", path, sdk)
		}
	}
}
