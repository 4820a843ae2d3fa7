package compute

import (
	"context"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/voxcl/voxcl/internal/engine"
)

// Profile adds up where the time of some calls went. It is safe for concurrent use.
type Profile struct{ timings engine.Profile }

// WithProfile returns a context under which all calls, on any device, report to
// the returned profile. Their kernels then run one at a time, so the calls are
// somewhat slower.
func WithProfile(ctx context.Context) (context.Context, *Profile) {
	p := &Profile{}
	return engine.WithProfile(ctx, &p.timings), p
}

// Timing is one line of a [Profile].
type Timing struct {
	// Kind is one of:
	//   - "kernel", timed by the device; on the Go back end, an operation
	//   - "transfer", timed by the device: an "upload", a "download" or a "copy" on it
	//   - "host", summed over threads: a source's "read", a destination's "write", or
	//     the wait for a "build"
	//
	// Kernels' names follow the implementation, and may change between releases.
	Kind, Name string
	Calls      int
	Time       time.Duration
	// Bytes is what was moved. For a kernel it is the size of its buffers, which is
	// its traffic if it passes over each once.
	Bytes int64
	_     [0]func()
}

// Timings returns the sums so far, the longest first.
func (p *Profile) Timings() []Timing {
	var timings []Timing
	for _, t := range p.timings.Timings() {
		timings = append(timings, Timing{Kind: t.Kind, Name: t.Name, Calls: t.Calls, Time: t.Time, Bytes: t.Bytes})
	}
	return timings
}

// String formats the timings as a table.
func (p *Profile) String() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "kind\tname\t%6s\t%10s\t%10s\t%7s\n", "calls", "ms", "MB", "GB/s")
	for _, t := range p.Timings() {
		megabytes, rate := "-", "-"
		if t.Bytes > 0 && t.Time > 0 {
			megabytes, rate = fmt.Sprintf("%.1f", float64(t.Bytes)/1e6), fmt.Sprintf("%.1f", float64(t.Bytes)/1e9/t.Time.Seconds())
		}
		fmt.Fprintf(table, "%s\t%s\t%6d\t%10.3f\t%10s\t%7s\n", t.Kind, t.Name, t.Calls, 1e3*t.Time.Seconds(), megabytes, rate)
	}
	table.Flush()
	return text.String()
}
