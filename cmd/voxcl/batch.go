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
