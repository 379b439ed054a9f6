package report_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rowproof/rowproof/internal/app/report"
)

func TestAShareIsAllOrNothingOnlyIfItIs(t *testing.T) {
	for share, want := range map[float64]string{
		0: "0%", 1e-9: "0.0000001%", 0.07667: "7.67%", 0.9994: "99.9%", 4998.0 / 5000: "99.96%", 1 - 1e-9: "99.9999999%", 1: "100%",
	} {
		assert.Equal(t, want, report.Percent(share))
	}
}
