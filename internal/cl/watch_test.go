//go:build linux && (amd64 || arm64) && !noopencl

package cl

import (
	"errors"
	"strings"
	"testing"

	"github.com/ebitengine/purego"
)

// The real driver runs the commands, and a stand-in reports each as aborted.
func TestAnAbortedCommandFailsEveryLaterWait(t *testing.T) {
	devices, err := Devices()
	needs(t, err)
	context, err := devices[0].Open()
	if err != nil {
		t.Fatal(err)
	}
	defer context.Release()
	aborting := *context.api
	aborting.addresses[getEventInfo] = purego.NewCallback(func(_, _, _ uintptr, status *int32, _ uintptr) uintptr {
		*status = allocationFailure
		return 0
	})
	context.api, context.reportsFaults = &aborting, false
	buffer, err := context.NewBuffer(2)
	if err != nil {
		t.Fatal(err)
	}
	defer buffer.Release()
	for name, wait := range map[string]func(*Queue) error{
		"Finish": (*Queue).Finish,
		"Read":   func(q *Queue) error { return q.Read(make([]byte, 2), buffer, 0) },
		"Map": func(q *Queue) error {
			_, err := q.Map(buffer, 2, ReadOnly)
			return err
		},
	} {
		queue, err := context.NewQueue()
		if err == nil {
			err = errors.Join(queue.Write(buffer, 0, []byte{1, 2}), queue.Copy(buffer, 1, buffer, 0, 1))
		}
		if err != nil {
			t.Fatal(err)
		}
		for _, err := range []error{wait(queue), queue.Finish()} {
			if !IsOutOfMemory(err) || !strings.Contains(err.Error(), "clEnqueueCopyBuffer") {
				t.Errorf("%s: got error %v, want the copy's", name, err)
			}
		}
		queue.Release()
	}
}
