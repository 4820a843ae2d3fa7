package spectral

import (
	"bytes"
	goflag "flag"
	"os"
	"testing"

	"github.com/voxcl/voxcl/internal/spectral/butterfly"
)

var update = goflag.Bool("update", false, "rewrite twin_butterflies.go")

func TestTwinButterfliesAreCurrent(t *testing.T) {
	const name = "twin_butterflies.go"
	want, err := butterfly.Go(radices)
	if err == nil && *update {
		err = os.WriteFile(name, want, 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(bytes.ReplaceAll(got, []byte("\r"), nil), want) {
		t.Errorf("%s is out of date; run this test with -update", name)
	}
}
