package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/bench"
	"github.com/voxcl/voxcl/internal/check"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/internal/selftest"
	"github.com/voxcl/voxcl/internal/stacktest"
	"github.com/voxcl/voxcl/tiff"
	"github.com/voxcl/voxcl/volume"
)

// runHere runs a command line in this process.
func runHere(t *testing.T, args ...string) (code int, stdout, stderr string) {
	var out, messages strings.Builder
	code = execute(t.Context(), args, &out, &messages)
	return code, out.String(), messages.String()
}

func mustRun(t *testing.T, args ...string) string {
	t.Helper()
	code, stdout, stderr := runHere(t, args...)
	if code != 0 {
		t.Fatalf("%q: exit code %d: %s", args, code, stderr)
	}
	return stdout
}

func TestCorpus(t *testing.T) {
	for _, entry := range stacktest.Corpus(t) {
		t.Run(filepath.Base(entry.Path), func(t *testing.T) {
			input, output := []string{entry.Path}, filepath.Join(t.TempDir(), "out.tif")
			if info, err := os.Stat(entry.Path); err == nil && info.IsDir() {
				input = append(input, "--sequence")
			}
			code, _, message := runHere(t, append([]string{"convert", "--device=go", "-o", output}, input...)...)
			infoCode, text, _ := runHere(t, append([]string{"info", "--json"}, input...)...)
			if entry.Expect == "error" || entry.Expect != "read" && code != 0 {
				if left := stacktest.Names(t, filepath.Dir(output)); code != exitBadInput || infoCode != exitBadInput || left != nil || !strings.Contains(message, filepath.Base(entry.Path)) {
					t.Errorf("exit codes %d and %d, files %q, message %q", code, infoCode, left, message)
				}
				return
			}
			var summary stacktest.Summary
			if err := json.Unmarshal([]byte(text), &summary); err != nil || code != 0 || !summary.Matches(entry.Summary) {
				t.Fatalf("info gave %s, want %+v; convert said %s", text, entry.Summary, message)
			}
			converted, err := tiff.Open(output, nil)
			stacktest.Must(t, err)
			defer converted.Close()
			stack, err := stacktest.Read(converted, volume.Shape{})
			stacktest.Must(t, err)
			entry.Expects(t, stack, summary.Type)
		})
	}
}

func TestGaussianEqualsSciPy(t *testing.T) {
	inputs := []string{"../../testdata/sample.tif"}
	if folder := os.Getenv("VOXCL_EXTRA_DATA"); folder != "" {
		inputs = append(inputs, filepath.Join(folder, "realdata", "toxo_2ch.tif"))
	}
	var pairs []string
	for _, backend := range optest.Backends() {
		if backend == optest.AsGPU { // the command cannot choose it
			continue
		}
		choice := "go"
		if backend == optest.OpenCL {
			choice = optest.Device(t, backend).Info().Name
		}
		for _, input := range inputs {
			output := filepath.Join(t.TempDir(), backend+"-"+filepath.Base(input))
			mustRun(t, "gaussian", "--sigma", "1,2,2", "--device", choice, input, "-o", output)
			pairs = append(pairs, input, output)
		}
	}
	t.Logf("%s", stacktest.Python(t, "scipy,tifffile", "testdata/check_gaussian.py", pairs...))
}

func TestWrongResultsFail(t *testing.T) {
	var stdout, stderr bytes.Buffer
	a, shape := &app{stdout: &stdout, stderr: &stderr}, volume.Cube(2)
	row := bench.Row{
		Name: "wrong", Shape: shape, In: volume.Uint8, Out: volume.Uint8,
		Op:     func(volume.Shape) (compute.Op, error) { return compute.Chain(), nil },
		Verify: func(context.Context, check.Image, check.Image) (float64, error) { return math.Inf(1), nil },
	}
	err := a.bench(t.Context(), hostDevice, []bench.Row{row}, volume.Shape{}, true)
	var report benchReport
	if !errors.Is(err, reported(exitFailure)) || json.Unmarshal(stdout.Bytes(), &report) != nil || !strings.Contains(report.Rows[0].Failure, "wrong result") {
		t.Errorf("bench: %v, %s", err, &stdout)
	}
	var seed uint64
	unsteady := selftest.Case{Name: "unsteady", Shape: shape, In: volume.Uint8, Compute: func(_ context.Context, _ *compute.Device, src volume.Reader) (check.Image, error) {
		seed++
		return check.Random(seed, src.Info())
	}}
	err = a.selftest(t.Context(), []*compute.Device{hostDevice}, []selftest.Case{unsteady})
	if exitCode(err) != exitFailure || !strings.Contains(stdout.String(), "FAIL  unsteady: wrong result") {
		t.Errorf("selftest: %v, %s", err, &stdout)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space") }

func TestLostResultsFail(t *testing.T) {
	var stderr bytes.Buffer
	args := []string{"convert", "--device=go", "--dry-run", "../../testdata/sample.tif", "-o", t.TempDir()}
	if code := execute(t.Context(), args, fullDisk{}, &stderr); code != exitFailure || !strings.Contains(stderr.String(), "no space") {
		t.Errorf("exit code %d: %s", code, &stderr)
	}
}

func TestConfigSpellings(t *testing.T) {
	for _, text := range []string{"device: 0,1\nmemory: 2GiB\n", "\ufeffDEVICE: [0, 1]\r\nMemory: 2048 M\r\n", "---\n# mine\ndevice: “0,1”\nmemory:\u00a02gib"} {
		if got, err := parseConfig("c", []byte(text)); err != nil || got != (config{"0,1", 2 << 30}) {
			t.Errorf("%q: %+v, %v", text, got, err)
		}
	}
	for _, text := range []string{"device=go", "device:", "device: a\ndevice: b", "memory: 1,5GB", "device: {a: b}"} {
		if _, err := parseConfig("c", []byte(text)); exitCode(err) != exitUsage || !strings.Contains(err.Error(), "line ") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func readReport(t *testing.T, path string) (r report) {
	t.Helper()
	text, err := os.ReadFile(path)
	stacktest.Must(t, errors.Join(err, json.Unmarshal(text, &r)))
	return r
}
