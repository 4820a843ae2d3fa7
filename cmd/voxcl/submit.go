package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/pipeline"
)

// submission is a batch on its way to Slurm.
type submission struct {
	tasks, gpus, cpus                   int
	mem, time, partition, account, logs string
	extra                               []string
	dryRun                              bool
}

func (a *app) submitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "submit [flags] COMMAND...",
		Short: "Run a step, recipe or conversion as a Slurm job array",
		Long: `Run a step, recipe or conversion as a Slurm job array. Each task does one shard:
a share of the files, or of one OME-Zarr output. A last job checks that every
output is there, and fails if one is not. Submitting again does only what is
missing. The two job numbers are printed.`,
		Example: "  voxcl submit --tasks 8 --gpus 1 --time 2:00:00 run recipe.yaml raw/ -o done/",
		Args:    needs("a COMMAND, such as run RECIPE.yaml INPUT -o OUTPUT", 1, many),
	}
	s, flags := new(submission), cmd.Flags()
	flags.SetInterspersed(false)
	flags.SortFlags = false
	flags.IntVar(&s.tasks, "tasks", 0, "the number `N` of tasks in the array (required)")
	flags.IntVar(&s.gpus, "gpus", 0, "ask for `N` GPUs for each task")
	flags.IntVar(&s.cpus, "cpus", 0, "ask for `N` CPU cores for each task")
	flags.StringVar(&s.mem, "mem", "", "the host memory for each job, as a `SIZE` such as 32GiB")
	flags.StringVar(&s.time, "time", "", "the `LIMIT` for each job, as Slurm writes it: 2:00:00")
	flags.StringVar(&s.partition, "partition", "", "the partition's `NAME`")
	flags.StringVar(&s.account, "account", "", "the account's `NAME`")
	flags.StringVar(&s.logs, "logs", ".", "the `FOLDER` for the jobs' messages")
	flags.StringArrayVar(&s.extra, "sbatch", nil, "another `OPTION` for sbatch, such as --sbatch=--qos=long; may be repeated")
	flags.BoolVar(&s.dryRun, "dry-run", false, "print the sbatch commands as a shell script, and submit nothing")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if s.tasks < 1 || s.gpus < 0 || s.cpus < 0 || s.gpus > 1024 {
			return step.Invalidf("--tasks is required and at least 1, and --gpus and --cpus are counts")
		}
		cmd.InheritedFlags().VisitAll(func(flag *pflag.Flag) {
			if flag.Changed {
				args = slices.Insert(args, 1, flagWords(flag)...)
			}
		})
		return a.submit(cmd.Context(), s, args)
	}
	return cmd
}

// submit has a second app parse the command, so that a mistake shows now and not
// after hours in the queue.
func (a *app) submit(ctx context.Context, s *submission, args []string) error {
	inner, parsed := &app{stdout: a.stdout, stderr: a.stderr}, false
	inner.instead = func(cmd *cobra.Command, b *batchFlags) error {
		parsed = true
		if b.shard != "" || b.finish != 0 {
			return step.Invalidf("submit adds --shard and --finish itself")
		}
		s.dryRun = s.dryRun || b.dryRun
		choice, _, err := inner.deviceChoice()
		if err == nil {
			err = a.rehearse(ctx, b.Batch)
		}
		if err != nil {
			return err
		}
		array, last, err := s.options(cmd, b, choice)
		if err != nil {
			return err
		}
		return a.enqueue(ctx, s, array, last)
	}
	root := inner.root()
	if cmd, _, err := root.Find(args); err != nil || cmd.Flags().Lookup("shard") == nil {
		return step.Invalidf("submit takes run, convert or a step, and not %q", args[0])
	}
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if err != nil && !parsed && exitCode(err) == exitFailure {
		return step.Invalidf("%w", err)
	}
	return err
}

// rehearse plans a batch, and fails if none of it could be done.
func (a *app) rehearse(ctx context.Context, b pipeline.Batch) error {
	device, err := compute.Open("go", &compute.OpenOptions{Memory: 1 << 50}) // a node's memory is not known here
	if err != nil {
		return err
	}
	defer device.Close()
	b.Devices = []*compute.Device{device}
	results, err := b.Plan(ctx)
	if ctx.Err() != nil || !slices.ContainsFunc(results, func(r pipeline.Result) bool { return r.Err == nil }) {
		return err
	}
	for _, r := range results {
		if r.Err != nil {
			fmt.Fprintf(a.stderr, "will fail: %v\n", r.Err)
		}
		a.warn(r.Input, r.Warnings...)
	}
	return nil
}

// options returns sbatch's arguments for the array and for the last job.
func (s *submission) options(cmd *cobra.Command, b *batchFlags, choice string) (array, last []string, err error) {
	program, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	if strings.Contains(s.logs, `\`) {
		return nil, nil, step.Invalidf("--logs: Slurm cannot write to a path with a backslash")
	}
	words := []string{program, cmd.Name()}
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if flag.Name != "report" && flag.Name != "dry-run" {
			words = append(words, flagWords(flag)...)
		}
	})
	// A task that was given GPUs fails rather than use its CPUs.
	if s.gpus > 0 && (choice == "" || choice == "auto") {
		words = append(words, "--device="+strings.Join(slices.Repeat([]string{"gpu"}, s.gpus), ","))
	}
	inputs := append([]string{"--"}, cmd.Flags().Args()...)
	task := fmt.Sprintf(`%sexec %s --shard="$SLURM_ARRAY_TASK_ID/%d" %s`, limitThreads, shellLine(words), s.tasks, shellLine(inputs))
	if b.report != "" {
		words = append(words, "--report="+b.report)
	}
	check := fmt.Sprintf("exec %s --finish=%d %s", shellLine(words), s.tasks, shellLine(inputs))

	common := []string{"--parsable", "--nodes=1", "--ntasks=1"}
	for _, option := range [][2]string{{"time", s.time}, {"partition", s.partition}, {"account", s.account}} {
		if option[1] != "" {
			common = append(common, "--"+option[0]+"="+option[1])
		}
	}
	if s.mem != "" {
		bytes, err := parseBytes(s.mem)
		if err != nil || bytes < 1<<20 {
			return nil, nil, step.Invalidf("--mem: %q is not a size such as 32GiB", s.mem)
		}
		common = append(common, fmt.Sprintf("--mem=%dM", bytes>>20))
	}
	logs := "--output=" + filepath.Join(strings.ReplaceAll(s.logs, "%", "%%"), "voxcl-")
	array = slices.Concat(common, []string{"--job-name=voxcl", fmt.Sprintf("--array=0-%d", s.tasks-1), logs + "%A_%a.log"})
	if s.gpus > 0 {
		array = append(array, fmt.Sprintf("--gres=gpu:%d", s.gpus))
	}
	if s.cpus > 0 {
		array = append(array, fmt.Sprintf("--cpus-per-task=%d", s.cpus))
	}
	last = slices.Concat(common, []string{"--job-name=voxcl-finish", logs + "%j.log"}, s.extra, []string{"--wrap=" + check})
	return slices.Concat(array, s.extra, []string{"--wrap=" + task}), last, nil
}

// limitThreads keeps a task to its cores where Slurm does not enforce that.
const limitThreads = `export GOMAXPROCS="$SLURM_CPUS_ON_NODE" POCL_MAX_PTHREAD_COUNT="$SLURM_CPUS_ON_NODE" POCL_CPU_MAX_CU_COUNT="$SLURM_CPUS_ON_NODE"; `

func flagWords(flag *pflag.Flag) (words []string) {
	texts := []string{flag.Value.String()}
	if param, ok := flag.Value.(*paramFlag); ok {
		texts = param.texts
	}
	for _, text := range texts {
		words = append(words, "--"+flag.Name+"="+text)
	}
	return words
}

func (a *app) enqueue(ctx context.Context, s *submission, array, last []string) error {
	if s.dryRun {
		fmt.Fprintf(a.stdout, "#!/bin/sh\nset -e\nmkdir -p -- %s\narray=$(sbatch %s)\nsbatch --dependency=\"afterany:${array%%%%;*}\" %s\n",
			shellLine([]string{s.logs}), shellLine(array), shellLine(last))
		return nil
	}
	if err := os.MkdirAll(s.logs, 0o777); err != nil {
		return err
	}
	first, err := a.sbatch(ctx, array)
	if err != nil {
		return err
	}
	// After any ending, so that a failed task is reported and not waited for.
	second, err := a.sbatch(ctx, append([]string{"--dependency=afterany:" + first}, last...))
	if err != nil {
		return fmt.Errorf("job array %s is queued, but not the job that checks it: %w", first, err)
	}
	a.notef("job array %s has %s, and job %s checks their outputs", first, count(s.tasks, "task"), second)
	fmt.Fprintf(a.stdout, "%s\n%s\n", first, second)
	return nil
}

var jobNumber = regexp.MustCompile(`(?m)^(\d+)(;\S*)?$`)

// sbatch submits a job and returns its number.
func (a *app) sbatch(ctx context.Context, args []string) (string, error) {
	cmd := exec.CommandContext(ctx, "sbatch", args...)
	cmd.Stderr = a.stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("running Slurm's sbatch: %w", err)
	}
	match := jobNumber.FindSubmatch(out)
	if match == nil {
		return "", fmt.Errorf("sbatch printed %q, and no job number", out)
	}
	return string(match[1]), nil
}
