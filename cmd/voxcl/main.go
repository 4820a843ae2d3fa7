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
	"github.com/voxcl/voxcl/internal/version"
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
	root.PersistentFlags().BoolVarP(&a.quiet, "quiet", "q", false, "print nothing but results, warnings and errors")
	root.PersistentFlags().BoolVar(&a.profiled, "profile", false, "print the time and GB/s of each kernel and transfer, and the memory used")
	root.AddGroup(&cobra.Group{ID: "steps", Title: "Steps:"})
	root.AddCommand(a.stepCommands()...)
	root.AddCommand(a.commands()...)
	return root
}
