package cl

import "sync"

// watch holds the events of the commands that nobody waits for. If such a command
// is aborted, say by a watchdog, OpenCL promises to tell only its event: clFinish
// and the next read may succeed, and hand over whatever the buffer held.
//
// A nil *watch knows of no failure.
type watch struct {
	api *api

	mu      sync.Mutex
	pending []watched // oldest first
	err     error
}

type watched struct {
	call  function
	event uintptr
}

func (w *watch) add(call function, event uintptr) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.pending = append(w.pending, watched{call, event})
}

// failure lets go of the commands that have ended, and returns the first failure
// that there ever was.
func (w *watch) failure() error {
	if w == nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	const executionStatus = 0x11D3
	running := w.pending[:0]
	for _, command := range w.pending {
		answer, err := w.api.number(getEventInfo, command.event, executionStatus)
		status := int32(answer)
		if err == nil && status > 0 {
			running = append(running, command)
			continue
		}
		if err == nil && status < 0 {
			err = &Error{Call: "a command from " + functionNames[command.call], Code: int(status)}
		}
		if w.err == nil {
			w.err = err
		}
		w.api.call(releaseEvent, command.event)
	}
	w.pending = running
	return w.err
}

func (w *watch) release() {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, command := range w.pending {
		w.api.call(releaseEvent, command.event)
	}
	w.pending = nil
}
