package verify_test

import (
	"testing"

	"github.com/rowproof/rowproof/internal/testserver"
)

var fleet testserver.Fleet

func TestMain(m *testing.M) {
	defer fleet.Stop()
	m.Run()
}
