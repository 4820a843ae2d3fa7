package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/pipeline"
)

// tell says what became of an input.
func (a *app) tell(r pipeline.Result, timed bool) {
	switch {
	case r.Status == pipeline.Failed:
		fmt.Fprintf(a.stderr, "voxcl: %v\n", r.Err)
		return
	case r.Status == pipeline.Interrupted:
		return
	case r.Output == "":
		a.notef("%s: skipped", r.Input)
	case r.Status == pipeline.Skipped:
		a.notef("%s: skipped, %s is up to date", r.Input, r.Output)
	case timed:
		a.notef("%s -> %s (%s)", r.Input, r.Output, describeTime(r.Elapsed))
	default:
		a.notef("%s -> %s", r.Input, r.Output)
	}
	for _, note := range r.Notes {
		a.notef("  %s", note)
	}
	a.warn(r.Input, r.Warnings...)
}

// summarize counts the results and names the failures. Its error has their exit
// code if they all have the same.
func (a *app) summarize(results []pipeline.Result, elapsed time.Duration) error {
	counts, code := map[pipeline.Status]int{}, 0
	var failed []string
	for _, r := range results {
		if counts[r.Status]++; r.Status != pipeline.Failed {
			continue
		}
		if failed = append(failed, r.Input); code == 0 {
			code = exitCode(r.Err)
		} else if code != exitCode(r.Err) {
			code = exitFailure
		}
	}
	var parts []string
	for _, status := range []pipeline.Status{pipeline.Done, pipeline.Planned, pipeline.Skipped, pipeline.Failed, pipeline.Interrupted} {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[status], status))
		}
	}
	summary := fmt.Sprintf("%s: %s, in %s", count(len(results), "file"), strings.Join(parts, ", "), describeTime(elapsed))
	switch {
	case len(results) == 0:
		a.notef("this shard has no files")
	case len(results) == 1:
	case failed == nil:
		a.notef("%s", summary)
	default:
		fmt.Fprintf(a.stderr, "%s\nfailed: %s\n", summary, strings.Join(failed, "\nfailed: "))
	}
	if counts[pipeline.Interrupted] > 0 {
		return context.Canceled
	} else if code != 0 {
		return reported(code)
	}
	return nil
}

func (a *app) printPlan(b *batchFlags, results []pipeline.Result) {
	if results == nil {
		return
	}
	for _, device := range b.Devices {
		fmt.Fprintf(a.stdout, "device: %v, budget %s\n", device.Info(), engine.FormatBytes((*engine.Device)(device).Usage().Budget))
	}
	var total int64
	for _, r := range results {
		if r.Status != pipeline.Planned {
			a.tell(r, false)
			continue
		}
		total += stackBytes(r.Out)
		fmt.Fprintf(a.stdout, "%s -> %s\n  input:  %s\n  output: %s\n  tiles:  %d of %v for each volume\n  memory: %s\n", r.Input, r.Output,
			describeStack(r.In), describeStack(r.Out), r.Plan.Tiles, r.Plan.Tile, engine.FormatBytes(r.Plan.Memory))
		for _, note := range r.Notes {
			fmt.Fprintf(a.stdout, "  note:   %s\n", note)
		}
		a.warn(r.Input, r.Warnings...)
	}
	fmt.Fprintf(a.stdout, "output size: %s before compression\n", engine.FormatBytes(total))
}
