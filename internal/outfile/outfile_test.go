package outfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/voxcl/voxcl/internal/stacktest"
)

var must = stacktest.Must

func TestOnlyOneOfManyWins(t *testing.T) {
	// The name is as long as file systems allow.
	folder, name := t.TempDir(), strings.Repeat("n", 255)
	var writers sync.WaitGroup
	results := make([]error, 16)
	for i := range results {
		writers.Go(func() { results[i] = WriteFile(filepath.Join(folder, name), []byte{byte(i)}, false) })
	}
	writers.Wait()
	data, err := os.ReadFile(filepath.Join(folder, name))
	must(t, err)
	for i, err := range results {
		if won := i == int(data[0]); won && err != nil || !won && !errors.Is(err, fs.ErrExist) {
			t.Errorf("writer %d got %v, and the file is from %d", i, err, data[0])
		}
	}
	if names := stacktest.Names(t, folder); !slices.Equal(names, []string{name}) {
		t.Errorf("left %q", names)
	}
}

func TestFileNeverReplacesFolder(t *testing.T) {
	folder := t.TempDir()
	must(t, os.Mkdir(filepath.Join(folder, "data"), 0o777))
	if WriteFile(filepath.Join(folder, "data"), nil, true) == nil {
		t.Error("the folder was replaced")
	}
}

func TestSweepSparesWritersThatAreStarting(t *testing.T) {
	folder := t.TempDir()
	var sweeper sync.WaitGroup
	done := make(chan struct{})
	sweeper.Go(func() {
		for {
			select {
			case <-done:
				return
			default:
				if err := Sweep(folder); err != nil {
					t.Error(err)
				}
			}
		}
	})
	for range 300 {
		if err := WriteFile(filepath.Join(folder, "a"), nil, true); err != nil {
			t.Error(err)
		}
	}
	close(done)
	sweeper.Wait()
}

func TestSweepClearsOnlyWhatTheDeadLeft(t *testing.T) {
	if path := os.Getenv("VOXCL_TEST_OUTPUT"); path != "" { // in the child
		p, err := Begin(path, false)
		must(t, err)
		must(t, os.WriteFile(p.Temp(), []byte("half"), 0o666))
		fmt.Println("writing")
		_, _ = io.ReadAll(os.Stdin)
		must(t, p.Close())
		return
	}
	folder := t.TempDir()
	must(t, os.WriteFile(filepath.Join(folder, ".voxcl-notes.part"), nil, 0o666))
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "VOXCL_TEST_OUTPUT="+filepath.Join(folder, "a.tif"))
	_, err := child.StdinPipe()
	must(t, err)
	stdout, err := child.StdoutPipe()
	must(t, err)
	must(t, child.Start())
	_, err = bufio.NewReader(stdout).ReadString('\n')
	must(t, err)
	expectAfterSweep(t, folder, 2)
	must(t, child.Process.Kill())
	_ = child.Wait()
	expectAfterSweep(t, folder, 1)
}

func TestSweepWaitsForAnotherHost(t *testing.T) {
	folder := t.TempDir()
	work := filepath.Join(folder, workPrefix+"otherhost-1"+workSuffix)
	must(t, os.Mkdir(work, 0o777))
	must(t, os.WriteFile(filepath.Join(work, lockName), nil, 0o666))
	expectAfterSweep(t, folder, 1)
	for _, path := range []string{work, filepath.Join(work, lockName)} {
		must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-2*foreignIdle)))
	}
	expectAfterSweep(t, folder, 0)
	must(t, Sweep(work))
}

func expectAfterSweep(t *testing.T, folder string, entries int) {
	t.Helper()
	must(t, Sweep(folder))
	if names := stacktest.Names(t, folder); len(names) != entries {
		t.Fatalf("the folder holds %q, want %d entries", names, entries)
	}
}

func TestSyncComesBeforeTheName(t *testing.T) {
	defer func(original func(*os.File) error) { flush = original }(flush)
	for _, failure := range []error{errors.New("the disk is full"), nil} {
		path, early := filepath.Join(t.TempDir(), "image"), []string{}
		flush = func(file *os.File) error {
			if _, err := os.Stat(path); err != nil {
				early = append(early, filepath.Base(file.Name()))
			}
			return failure
		}
		p, err := Begin(path, false)
		must(t, err)
		p.Sync = true
		must(t, errors.Join(os.Mkdir(p.Temp(), 0o777), os.WriteFile(filepath.Join(p.Temp(), "chunk"), nil, 0o666)))
		err = p.Commit()
		if _, absent := os.Stat(path); !errors.Is(err, failure) || (absent != nil) != (failure != nil) || !slices.Equal(early, []string{outputName, "chunk"}) {
			t.Errorf("with failure %v: synced %q, and got %v and %v", failure, early, err, absent)
		}
	}
}

func TestSweepSparesAFolderThatWasBeingReplaced(t *testing.T) {
	folder := t.TempDir()
	p, err := Begin(filepath.Join(folder, "image"), true)
	must(t, err)
	old := filepath.Join(p.work, replacedName)
	must(t, errors.Join(os.Mkdir(old, 0o777), os.Mkdir(p.Temp(), 0o777), p.lock.Unlock()))
	err = Sweep(folder)
	if _, lost := os.Stat(old); err == nil || lost != nil {
		t.Errorf("Sweep gave %v, and then %v", err, lost)
	}
}
