package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// notef prints a line on standard error, unless --quiet is given.
func (a *app) notef(format string, args ...any) {
	if !a.quiet {
		fmt.Fprintf(a.stderr, format+"\n", args...)
	}
}

// warn says, even under --quiet, that something of a file was left out or lost.
func (a *app) warn(path string, warnings ...string) {
	for _, text := range warnings {
		fmt.Fprintf(a.stderr, "voxcl: warning: %s: %s\n", path, text)
	}
}

// printJSON prints a result on standard output.
func (a *app) printJSON(value any) error { return writeJSON(a.stdout, value) }

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// count writes "1 file" or "2 files".
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// describeStack gives a hyperstack's size and type in a phrase.
func describeStack(m volume.Metadata) string {
	return fmt.Sprintf("%s, %s, %v %v, voxels %s, %s", count(m.Frames, "frame"), count(m.Channels, "channel"),
		m.Shape, m.Type, describeSpacing(m.Spacing), engine.FormatBytes(stackBytes(m)))
}

func stackBytes(m volume.Metadata) int64 { return m.Bytes() * int64(m.Frames) * int64(m.Channels) }

func describeSpacing(spacing volume.Vec) string {
	if spacing == (volume.Vec{}) {
		return "of unknown size"
	}
	var sizes []string
	for _, size := range engine.VecAxes(spacing) {
		if size == 0 {
			sizes = append(sizes, "?")
		} else {
			sizes = append(sizes, strconv.FormatFloat(size, 'g', 6, 64))
		}
	}
	return strings.Join(sizes, "×") + " µm"
}

func describeTime(d time.Duration) string {
	if d < time.Minute {
		return fmt.Sprintf("%.2f s", d.Seconds())
	}
	return d.Round(time.Second).String()
}

// checkedWriter remembers a failure, so that results lost to a full disk do not
// pass for success.
type checkedWriter struct {
	io.Writer
	err error
}

func (w *checkedWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	if err != nil {
		w.err = err
	}
	return n, err
}
