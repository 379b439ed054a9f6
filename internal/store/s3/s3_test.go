package s3_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowproof/rowproof/internal/dev/testserver"
	"github.com/rowproof/rowproof/internal/source/locate"
	"github.com/rowproof/rowproof/internal/store"
	"github.com/rowproof/rowproof/internal/store/storetest"
)

var fleet testserver.Fleet

func TestMain(m *testing.M) {
	defer fleet.Stop()
	m.Run()
}

func TestSuite(t *testing.T) { storetest.Suite{NewPlace: inS3, Leased: true}.Run(t) }

func inS3(t *testing.T) storetest.Place {
	s := fleet.S3(t)
	prefix := s.Prefix()
	return storetest.Place{
		Path:   func() store.Path { return parse(t, prefix) },
		Put:    func(name, content string) { s.Put(t, prefix+"/"+name, content) },
		Remove: func(name string) { s.Remove(t, prefix+"/"+name) },
		List:   func() []string { return s.Keys(t, prefix) },
	}
}

func parse(t *testing.T, address string) store.Path {
	t.Helper()
	path, err := locate.Parse(address).Path()
	require.NoError(t, err)
	return path
}
