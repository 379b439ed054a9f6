package s3_test

import (
	"net/http"
	"testing"

	"github.com/rowproof/rowproof/internal/dev/testserver"
	"github.com/rowproof/rowproof/internal/store/storetest"
)

func TestS3RecoversFromPassingFaults(t *testing.T) {
	p := inS3(t)
	fleet.S3(t).Proxy(t, testserver.EveryOtherTime())
	storetest.Fill(t, p)
}

func TestS3RecoversFromFaultsThatOnlyTheBodyNames(t *testing.T) {
	p := inS3(t)
	fleet.S3(t).Proxy(t, testserver.FirstTime(testserver.Belated, http.MethodPut, http.MethodPost))
	storetest.Fill(t, p)
}

func TestARequestThatS3CarriedOutTwiceLeavesNothingBehind(t *testing.T) {
	p := inS3(t)
	fleet.S3(t).Proxy(t, testserver.FirstTime(testserver.CutShort, http.MethodPut, http.MethodPost, http.MethodDelete, http.MethodGet))
	storetest.Fill(t, p)
}
