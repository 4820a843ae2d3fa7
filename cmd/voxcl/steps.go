package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/voxcl/voxcl/internal/stackfile"
	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/pipeline"
)

func (a *app) stepCommands() (commands []*cobra.Command) {
	for _, s := range pipeline.Steps() {
		cmd := &cobra.Command{
			Use:     s.Name + " [flags] INPUT... -o OUTPUT",
			Short:   s.Summary,
			Long:    strings.TrimSpace(s.Summary + ".\n\n" + s.Help),
			Example: "  " + exampleOf(s),
			GroupID: "steps",
			Args:    needs("an INPUT", 1, many),
		}
		flags := map[string]*paramFlag{}
		for _, p := range s.Params {
			flags[p.Name] = addParamFlag(cmd, p)
		}
		a.asBatch(cmd, "auto", func(args []string) (*pipeline.Recipe, []string, error) {
			values := map[string][]string{}
			for name, flag := range flags {
				values[name] = flag.texts
			}
			recipe := new(pipeline.Recipe)
			return recipe, args, recipe.Add(s.Name, values)
		})
		commands = append(commands, cmd)
	}
	return commands
}

func exampleOf(s pipeline.Step) string {
	return fmt.Sprintf("voxcl %s raw/ -o done/", strings.TrimSpace(s.Name+" "+s.Example))
}

func (a *app) runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run RECIPE.yaml INPUT... -o OUTPUT",
		Short: "Apply a chain of steps",
		Long: `Apply a chain of steps, which stays on the device from the first to the last.
A recipe lists them, with the flags of their subcommands as keys:

  steps:
    - median: {size: [1, 3, 3]}
    - gaussian: {sigma: 0.2um}`,
		Args: needs("a RECIPE and an INPUT", 2, many),
	}
	a.asBatch(cmd, "auto", func(args []string) (*pipeline.Recipe, []string, error) {
		if stackfile.IsImage(args[0]) {
			return nil, nil, step.Invalidf("the recipe comes before the inputs, and %s is an image", args[0])
		}
		recipe, err := pipeline.LoadRecipe(args[0])
		return recipe, args[1:], err
	})
	return cmd
}

func (a *app) convertCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "convert INPUT... -o OUTPUT",
		Short:   "Copy images to another format, sample type or compression",
		Example: "  voxcl convert --sequence planes/ -o stack.ome.tif",
		Args:    needs("an INPUT", 1, many),
	}
	// Copying gains nothing from a trip to a GPU.
	a.asBatch(cmd, "go", func(args []string) (*pipeline.Recipe, []string, error) { return nil, args, nil })
	return cmd
}

// many is the most arguments of a command that takes any number.
const many = 1 << 30

// needs checks the number of arguments, and names them if it is wrong.
func needs(what string, least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("%s needs %s, and has %s", cmd.Name(), what, count(len(args), "argument"))
		}
		return nil
	}
}
