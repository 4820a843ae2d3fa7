package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/voxcl/voxcl/pipeline"
)

// bar draws a batch's progress on a terminal. A nil bar does nothing.
type bar struct {
	app      *app
	terminal io.Writer
	display  *mpb.Progress
	line     *mpb.Bar
	label    atomic.Pointer[string]

	files, done int
	underWay    map[string]float64
}

// barSteps is the bar's resolution.
const barSteps = 1_000_000

// newBar sends the app's messages above the bar until it is closed.
func (a *app) newBar() *bar {
	if a.quiet || !isTerminal(a.stderr) {
		return nil
	}
	b := &bar{app: a, terminal: a.stderr, display: mpb.New(mpb.WithOutput(a.stderr), mpb.WithWidth(40), mpb.WithAutoRefresh()), underWay: map[string]float64{}}
	b.label.Store(new(""))
	// One step short of complete, a bar stays up while the last file is finished.
	b.line = b.display.AddBar(barSteps+1,
		mpb.PrependDecorators(decor.Percentage(decor.WC{W: 5})),
		mpb.AppendDecorators(decor.AverageETA(decor.ET_STYLE_GO), decor.Any(func(decor.Statistics) string { return *b.label.Load() })))
	a.stderr = b.display
	return b
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return false
	}
	info, err := file.Stat()
	null, _ := os.Stat(os.DevNull)
	return err == nil && info.Mode()&os.ModeCharDevice != 0 && !os.SameFile(info, null)
}

func (b *bar) advance(p pipeline.Progress) {
	if b == nil {
		return
	}
	label := " left  " + filepath.Base(p.Input)
	if p.Files > 1 {
		label += fmt.Sprintf(" (%d of %d done)", b.done, p.Files)
	}
	if p.Op != "" {
		label += fmt.Sprintf(", %s %d/%d", p.Op, p.Iteration, p.Iterations)
	}
	b.label.Store(&label)
	b.files, b.underWay[p.Input] = p.Files, p.Fraction
	done := float64(b.done)
	for _, fraction := range b.underWay {
		done += fraction
	}
	b.line.SetCurrent(int64(barSteps * done / float64(b.files)))
}

func (b *bar) finished(input string) {
	if b != nil {
		delete(b.underWay, input)
		b.done++
	}
}

func (b *bar) close() {
	if b != nil {
		b.line.Abort(true)
		b.display.Wait()
		b.app.stderr = b.terminal
	}
}
