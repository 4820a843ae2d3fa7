package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/check"
	"github.com/voxcl/voxcl/internal/stackfile"
	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/volume"
)

// TestMain puts this binary on the PATH as voxcl.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"voxcl": main}) }

// TestScripts runs testdata/script. Scripts use the Go back end unless they choose
// $OPENCL, under the condition [opencl]. $SAMPLE is the README's stack, in $TESTDATA.
func TestScripts(t *testing.T) {
	sample, err := filepath.Abs("../../testdata/sample.tif")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, driverEnvironment()...)
			env.Vars = append(env.Vars, "VOXCL_DEVICE=go", "SAMPLE="+sample, "TESTDATA="+filepath.Dir(sample), "VOXCL_LOCK_DIR="+env.WorkDir,
				"OPENCL="+cmp.Or(os.Getenv("VOXCL_TEST_DEVICE"), "auto"))
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name != "opencl" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			found := len(compute.Devices()) > 1
			if !found && os.Getenv("VOXCL_TEST_STRICT") == "1" {
				return false, errors.New("missing: an OpenCL device")
			}
			return found, nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": expectExit, "image": makeImage, "samples": printSamples, "near": expectNear},
	})
}

// driverEnvironment lets a script, which has no home, find drivers and their caches.
func driverEnvironment() []string {
	cache, _ := os.UserCacheDir()
	return append([]string{"XDG_CACHE_HOME=" + cache}, slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return !slices.ContainsFunc([]string{"OCL_", "POCL_", "CUDA_", "LD_LIBRARY_PATH="}, func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
	})...)
}

// exits CODE PROGRAM ARG... runs a program that must end with the given code.
func expectExit(ts *testscript.TestScript, _ bool, args []string) {
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// image FILE TYPE [T,C,]Z,Y,X [spacing=Z,Y,X] [seed=N] [SAMPLE...] writes an image.
// The samples repeat to fill it, in T, C, Z, Y, X order; without any it is noise.
func makeImage(ts *testscript.TestScript, _ bool, args []string) {
	sampleType, err := volume.ParseType(args[1])
	ts.Check(err)
	size := []int{1, 1}
	for text := range strings.SplitSeq(args[2], ",") {
		n, err := strconv.Atoi(text)
		ts.Check(err)
		size = append(size, n)
	}
	size = size[len(size)-5:]
	meta := volume.Metadata{Frames: size[0], Channels: size[1], Info: volume.Info{Type: sampleType, Shape: volume.Shape{Z: size[2], Y: size[3], X: size[4]}}}
	var values []float64
	var seed uint64
	for _, arg := range args[3:] {
		if text, ok := strings.CutPrefix(arg, "spacing="); ok {
			meta.Spacing, err = step.ParseSpacing(text)
		} else if text, ok := strings.CutPrefix(arg, "seed="); ok {
			seed, err = strconv.ParseUint(text, 10, 64)
		} else {
			values = append(values, 0)
			values[len(values)-1], err = strconv.ParseFloat(arg, 64)
		}
		ts.Check(err)
	}
	ts.Check(writeImage(ts.MkAbs(args[0]), meta, seed, values))
}

var hostDevice, _ = compute.Open("go", nil)

func writeImage(path string, meta volume.Metadata, seed uint64, values []float64) error {
	out, err := stackfile.Create(path, meta, stackfile.Writing{Overwrite: true})
	if err != nil {
		return err
	}
	defer out.Close()
	for i := range meta.Frames * meta.Channels {
		src, err := check.Random(seed<<20+uint64(i), meta.Info)
		if values != nil {
			listed := &volume.Volume[float64]{Shape: meta.Shape}
			for k := range meta.Shape.Len() {
				listed.Data = append(listed.Data, values[(i*meta.Shape.Len()+k)%len(values)])
			}
			src = listed
		}
		dst, failed := out.Volume(i/meta.Channels, i%meta.Channels)
		if err = errors.Join(err, failed); err == nil {
			err = hostDevice.RunTo(context.Background(), dst, src, compute.Chain(), nil)
		}
		if err != nil {
			return err
		}
	}
	return out.Commit(context.Background())
}

// readImage returns all samples, in T, C, Z, Y, X order.
func readImage(path string) (*volume.Volume[float64], error) {
	in, err := stackfile.Open(path, stackfile.Reading{})
	if err != nil {
		return nil, err
	}
	defer in.Close()
	all := &volume.Volume[float64]{Shape: in.Shape}
	all.Shape.Z *= in.Frames * in.Channels
	for i := range in.Frames * in.Channels {
		src, err := in.Volume(i/in.Channels, i%in.Channels)
		if err != nil {
			return nil, err
		}
		v, err := compute.Run[float64](context.Background(), hostDevice, src, compute.Chain())
		if err != nil {
			return nil, err
		}
		all.Data = append(all.Data, v.Data...)
	}
	return all, nil
}

// samples FILE prints the samples on one line of stdout, to five digits.
func printSamples(ts *testscript.TestScript, _ bool, args []string) {
	all, err := readImage(ts.MkAbs(args[0]))
	ts.Check(err)
	fmt.Fprintln(ts.Stdout(), strings.Trim(fmt.Sprintf("%.5g", all.Data), "[]"))
}

// near FILE FILE [TOLERANCE] compares two images' samples, relative to the largest.
func expectNear(ts *testscript.TestScript, negate bool, args []string) {
	tolerance, err := strconv.ParseFloat(append(args, "0")[2], 64)
	ts.Check(err)
	difference, err := compareImages(ts.MkAbs(args[0]), ts.MkAbs(args[1]))
	ts.Check(err)
	if difference.Relative() <= tolerance == negate {
		ts.Fatalf("%v", difference)
	}
}

func compareImages(got, want string) (check.Difference, error) {
	a, err := readImage(got)
	if err != nil {
		return check.Difference{}, err
	}
	b, err := readImage(want)
	if err != nil {
		return check.Difference{}, err
	}
	if a.Shape != b.Shape {
		return check.Difference{}, fmt.Errorf("%s has %v samples, and %s %v", got, a.Shape, want, b.Shape)
	}
	return check.Compare(volume.Float64, a.Bytes(), b.Bytes()), nil
}
