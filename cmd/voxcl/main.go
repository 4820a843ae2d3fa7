// Command voxcl filters, deconvolves and transforms microscopy stacks on any OpenCL
// device. Run "voxcl help" for its subcommands.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/version"
	"github.com/voxcl/voxcl/volume"
)

// commands lists the subcommands that are not steps.
func (a *app) commands() []*cobra.Command {
	return []*cobra.Command{
		a.runCommand(),
		a.convertCommand(),
		a.submitCommand(),
		a.simulateCommand(),
		a.infoCommand(),
		a.previewCommand(),
		a.psfCommand(),
		a.compareCommand(),
		a.devicesCommand(),
		a.selftestCommand(),
		a.benchCommand(),
	}
}

// app is one invocation: its streams, and the flags that all subcommands have.
type app struct {
	stdout, stderr  io.Writer
	commandLine     string
	quiet, profiled bool
	profile         *compute.Profile
	deviceFlags
	// opened is closed when the command ends.
	opened []*compute.Device
	// instead, if set, is given a batch in place of running it.
	instead func(*cobra.Command, *batchFlags) error
}

func main() {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(execute(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// execute runs a command line and returns its exit code.
func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	results := &checkedWriter{Writer: stdout}
	a := &app{stdout: results, stderr: stderr, commandLine: shellLine(append([]string{"voxcl"}, args...))}
	defer func() {
		for _, device := range a.opened {
			device.Close()
		}
	}()
	root, understood := a.root(), false
	root.PersistentPreRun = func(cmd *cobra.Command, _ []string) {
		understood = true
		a.startProfile(cmd)
	}
	root.SetArgs(append([]string{}, args...)) // for nil, cobra reads os.Args
	cmd, err := root.ExecuteContextC(ctx)
	a.printProfile()
	if err == nil {
		err = results.err
	}
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		fmt.Fprintln(stderr, "voxcl: interrupted")
		return exitInterrupted
	case !understood:
		fmt.Fprintf(stderr, "voxcl: %v\nSee '%s --help'.\n", err, cmd.CommandPath())
		return exitUsage
	}
	if told, ok := errors.AsType[reported](err); ok {
		return int(told)
	}
	fmt.Fprintf(stderr, "voxcl: %v\n", err)
	return exitCode(err)
}

func (a *app) root() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "voxcl",
		Short: "Process microscopy stacks on a GPU, an OpenCL CPU device, or in plain Go",
		Example: `  voxcl gaussian --sigma 0.2um raw/ -o done/
  voxcl run recipe.yaml 'raw/*.tif' -o done/`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	a.addDeviceFlags(root.PersistentFlags())
	root.PersistentFlags().BoolVarP(&a.quiet, "quiet", "q", false, "print nothing but results and errors")
	root.PersistentFlags().BoolVar(&a.profiled, "profile", false, "print the time and GB/s of each kernel and transfer, and the memory used")
	root.AddGroup(&cobra.Group{ID: "steps", Title: "Steps:"})
	root.AddCommand(a.stepCommands()...)
	root.AddCommand(a.commands()...)
	return root
}

// The exit codes.
const (
	exitFailure     = 1
	exitUsage       = 2
	exitBadInput    = 3
	exitOutOfMemory = 4
	exitNoDevice    = 5
	exitInterrupted = 130
)

func exitCode(err error) int {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, context.Canceled):
		return exitInterrupted
	case errors.Is(err, compute.ErrNoDevice):
		return exitNoDevice
	case errors.Is(err, compute.ErrOutOfMemory):
		return exitOutOfMemory
	case errors.Is(err, volume.ErrBadFile), errors.As(err, new(engine.NotFiniteError)):
		return exitBadInput
	case errors.Is(err, volume.ErrInvalid):
		return exitUsage
	}
	return exitFailure
}

// reported is the exit code of a failure that the user has been told about.
type reported int

func (r reported) Error() string { return fmt.Sprintf("exit code %d", int(r)) }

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
