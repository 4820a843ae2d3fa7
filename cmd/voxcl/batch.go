package main

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/pipeline"
)

// batchFlags are those of the subcommands that map images to images.
type batchFlags struct {
	pipeline.Batch
	shard, report string
	dryRun        bool
	finish        int
	// standardDevice serves if the user chose none.
	standardDevice string
}

// asBatch makes cmd run a batch. prepare gives its recipe and inputs.
func (a *app) asBatch(cmd *cobra.Command, standardDevice string, prepare func(args []string) (*pipeline.Recipe, []string, error)) {
	b, flags := &batchFlags{standardDevice: standardDevice}, cmd.Flags()
	flags.SortFlags = false
	out := addOutputFlags(cmd)
	flags.StringVar(&b.Format, "format", "", "the `FORMAT` of the outputs in a folder: tif, ome.tif or zarr (default each input's own)")
	in := addInputFlags(cmd)
	flags.BoolVar(&b.dryRun, "dry-run", false, "print the plan, and write nothing")
	flags.StringVar(&b.report, "report", "", "write what became of each input to `FILE`, as JSON")
	flags.StringVar(&b.shard, "shard", "", "do only share `I/N`, counted from 0, of the files or of one OME-Zarr output")
	flags.IntVar(&b.finish, "finish", 0, "compute nothing: check and complete what `N` shards wrote")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		how, err := in.reading()
		if err != nil {
			return err
		}
		b.Series, b.Axes, b.Sequence, b.Spacing = how.Series, how.Axes, how.Sequence, how.Spacing
		b.Output, b.Type, b.Compression = out.path, out.dtype, out.Compression
		b.Overwrite, b.Sync = out.Overwrite, out.Sync
		if b.Recipe, b.Inputs, err = prepare(args); err != nil {
			return err
		}
		if err := b.check(); err != nil {
			return err
		}
		if a.instead != nil {
			return a.instead(cmd, b)
		}
		return a.runBatch(cmd.Context(), b)
	}
}

func (b *batchFlags) check() error {
	if b.Output == "" {
		return errNoOutput
	}
	if b.finish < 0 || b.finish > 0 && (b.shard != "" || b.dryRun) {
		return step.Invalidf("--finish takes the number of shards, and goes with neither --shard nor --dry-run")
	}
	if b.Shards = b.finish; b.shard != "" {
		index, total, _ := strings.Cut(b.shard, "/")
		var first, second error
		b.Shard, first = strconv.Atoi(index)
		b.Shards, second = strconv.Atoi(total)
		if first != nil || second != nil || b.Shard < 0 || b.Shard >= b.Shards {
			return step.Invalidf("--shard: %q is not I/N with I from 0 to N-1", b.shard)
		}
	}
	return checkReportPath(b.report, b.Overwrite)
}

func (a *app) runBatch(ctx context.Context, b *batchFlags) error {
	// The heap is a few large buffers, so collecting early is cheap, and keeps the
	// process near its budget.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
	start := time.Now()
	results, err := a.results(ctx, b)
	if results != nil {
		err = a.summarize(results, time.Since(start))
	}
	if b.report == "" {
		return err
	}
	if failed := writeReport(b.report, results, err); failed != nil {
		fmt.Fprintf(a.stderr, "voxcl: %v\n", failed)
		if err == nil {
			return reported(exitFailure)
		}
	}
	return err
}

// results gives none if the batch could not start.
func (a *app) results(ctx context.Context, b *batchFlags) (_ []pipeline.Result, err error) {
	if b.finish > 0 {
		b.Finished = func(r pipeline.Result) { a.tell(r, false) }
		return b.Finish(ctx)
	}
	if b.Devices, err = a.openDevices(ctx, b.standardDevice); err != nil {
		return nil, err
	}
	if b.dryRun {
		results, err := b.Plan(ctx)
		a.printPlan(b, results)
		return results, err
	}
	bar := a.newBar()
	defer bar.close()
	b.Progress = bar.advance
	b.Finished = func(r pipeline.Result) {
		bar.finished(r.Input)
		a.tell(r, true)
	}
	return b.Run(ctx)
}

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
}

func describeTime(d time.Duration) string {
	if d < time.Minute {
		return fmt.Sprintf("%.2f s", d.Seconds())
	}
	return d.Round(time.Second).String()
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
	}
	fmt.Fprintf(a.stdout, "output size: %s before compression\n", engine.FormatBytes(total))
}
